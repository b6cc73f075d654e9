#include <algorithm>

#include "backend/gpu/engines.h"
#include "backend/gpu/product.h"
#include "backend/gpu/tuner.h"
#include "base/language.h"

namespace sprat::gpu {
namespace {

/// With no `blas`, the product that training uses.
class GpuMultiplier final : public Multiplier {
 public:
  GpuMultiplier(Session& session, std::size_t side, std::unique_ptr<Blas> blas)
      : session_(session), side_(side), blas_(std::move(blas)) {}

  std::string name() const override { return blas_ ? blas_->name() : "sprat"; }

  void load(std::span<const float> a, std::span<const float> b) override {
    if (!a_) prepare();
    session_.write(a_, a);
    session_.write(b_, b);
  }

  void multiply(std::size_t times) override {
    for (std::size_t time = 1; time <= times; ++time) {
      if (blas_) {
        blas_->multiply(*a_.get(), *b_.get(), *c_.get(), side_);
      } else {
        session_.launch(launches_);
      }
      if (time % 128 == 0) session_.end_burst(3);
    }
    session_.finish();
  }

  void fetch(std::span<float> c) override { session_.read(c_, 0, c); }

 private:
  void prepare() {
    const auto side = static_cast<double>(side_);
    const std::string what = tr("matrices of side {}", side_);
    session_.require(3 * side * side, side * side, what);
    if (!blas_) launches_ = own_launches();
    for (Array* array : {&c_, &b_, &a_}) *array = session_.allocate(side_ * side_, what);
    // A library may read C even though it is multiplied by zero.
    session_.fill(c_, {0, c_.size()}, 0);
    for (Launch& launch : launches_)
      launch.buffers = {.table = a_.get(), .weights = b_.get(), .results = c_.get()};
  }

  std::vector<Launch> own_launches() {
    const Product product = {side_, side_, side_};
    const TileSpeed scalar =
        quickest_tile(session_, product, tiles_for(session_, product.products()));
    const TileSpeed best =
        is_tuned(session_, product.products()) && side_ % 4 == 0
            ? quickest_tile(session_, product, {scalar.tile, scalar.tile.with_vectors()})
            : scalar;
    const std::size_t units = session_.limits().units;
    const Product round = {units * best.tile.rows(), best.tile.columns(), side_};
    const auto rounds_in_50_ms =
        static_cast<std::size_t>(0.05 * best.products_per_second / round.products());
    return product.launches(session_, best.tile, {},
                            std::max<std::size_t>(rounds_in_50_ms, 1) * units);
  }

  Session& session_;
  std::size_t side_;
  std::unique_ptr<Blas> blas_;
  Array a_, b_, c_;
  std::vector<Launch> launches_;
};

}  // namespace

std::vector<std::unique_ptr<Multiplier>> make_multipliers(Session& session, std::size_t side) {
  std::vector<std::unique_ptr<Multiplier>> multipliers;
  multipliers.push_back(std::make_unique<GpuMultiplier>(session, side, nullptr));
  if (std::unique_ptr<Blas> blas = session.queue().blas())
    multipliers.push_back(std::make_unique<GpuMultiplier>(session, side, std::move(blas)));
  return multipliers;
}

}  // namespace sprat::gpu
