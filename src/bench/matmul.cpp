// Products of square matrices.
#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "base/language.h"
#include "base/random.h"
#include "bench/workload.h"

namespace sprat::bench {
namespace {

std::vector<double> times_vector(std::span<const float> matrix, std::span<const double> vector) {
  std::vector<double> result(vector.size());
  for (std::size_t row = 0; row < result.size(); ++row) {
    double sum = 0;
    for (std::size_t i = 0; i < vector.size(); ++i)
      sum += matrix[row * vector.size() + i] * vector[i];
    result[row] = sum;
  }
  return result;
}

/// Freivalds' check: C x must equal A (B x). That tests every element of C for the price of
/// reading it, where a second product would take longer than all the timings.
struct Factors {
  Factors(std::size_t side, std::uint64_t seed) : a(side * side), b(side * side), x(side) {
    Random random(seed);
    for (std::vector<float>* matrix : {&a, &b}) {
      for (float& value : *matrix) value = static_cast<float>(random.uniform(-1, 1));
    }
    // No entry is near 0, which would hide its column.
    for (double& value : x) value = random.uniform(0.5, 1.5) * (random.below(2) == 0 ? 1 : -1);
    expected = times_vector(a, times_vector(b, x));
  }

  /// The worst row's gap, as a share of a typical entry of C x, which is a third of the side.
  double error_of(std::span<const float> c) const {
    const std::vector<double> found = times_vector(c, x);
    double worst = 0;
    for (std::size_t row = 0; row < found.size(); ++row) {
      if (!std::isfinite(found[row])) return std::numeric_limits<double>::infinity();
      worst = std::max(worst, std::abs(found[row] - expected[row]));
    }
    return worst * 3 / static_cast<double>(x.size());
  }

  std::vector<float> a;
  std::vector<float> b;
  std::vector<double> x;
  std::vector<double> expected;
};

class MatmulAttempt final : public Attempt {
 public:
  MatmulAttempt(const Factors& factors, std::unique_ptr<Multiplier> multiplier, bool own)
      : factors_(factors), multiplier_(std::move(multiplier)), own_(own) {}

  std::string library() const override { return own_ ? "" : multiplier_->name(); }

  void repeat(std::size_t units) override {
    if (c_.empty()) {
      c_.assign(factors_.a.size(), std::numeric_limits<float>::quiet_NaN());
      multiplier_->load(factors_.a, factors_.b);
    }
    multiplier_->multiply(units);
  }

  void round_trip() override {
    multiplier_->load(factors_.a, factors_.b);
    multiplier_->multiply(1);
    multiplier_->fetch(c_);
  }

  double error() override { return factors_.error_of(c_); }

 private:
  const Factors& factors_;
  std::unique_ptr<Multiplier> multiplier_;
  bool own_;
  std::vector<float> c_;
};

class MatmulProblem final : public Problem {
 public:
  MatmulProblem(std::size_t side, std::uint64_t seed) : factors_(side, seed) {}

  std::vector<std::unique_ptr<Attempt>> attempts(Backend& backend) const override {
    std::vector<std::unique_ptr<Attempt>> list;
    for (auto& multiplier : backend.multipliers(factors_.x.size()))
      list.push_back(
          std::make_unique<MatmulAttempt>(factors_, std::move(multiplier), list.empty()));
    return list;
  }

 private:
  Factors factors_;
};

class Matmul final : public Workload {
 public:
  std::string method() const override {
    return tr(
        "Each time is for one product of two square matrices of random 32-bit floats, and the "
        "size is their side. With transfer, both factors are first sent to the device and the "
        "result is fetched; on the CPU that means packing and unpacking them.");
  }

  std::vector<std::size_t> sizes(bool quick) const override {
    if (quick) return {16, 32, 64, 128, 256, 512, 1024};
    return {16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192};
  }

  std::size_t units_per_round_trip() const override { return 1; }
  /// Rounding gives about 1e-5 at a side of 8192, and one wrong element there about 1e-2.
  double tolerance() const override { return 1e-4; }

  double operations(std::size_t size) const override { return 2 * std::pow(size, 3); }
  double problem_bytes(std::size_t size) const override { return 3 * matrix_bytes(size); }
  /// Room for a yardstick's three matrices too.
  double trial_bytes(std::size_t size) const override { return 6 * matrix_bytes(size); }

  std::unique_ptr<Problem> problem(std::size_t size, std::uint64_t seed) const override {
    return std::make_unique<MatmulProblem>(size, seed);
  }

 private:
  static double matrix_bytes(std::size_t side) { return sizeof(float) * std::pow(side, 2); }
};

}  // namespace

std::unique_ptr<Workload> matmul_workload() { return std::make_unique<Matmul>(); }

}  // namespace sprat::bench
