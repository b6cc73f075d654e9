// Every kernel through NVIDIA's real compiler, which needs no GPU.
#include "backend/gpu/drivers/nvrtc.h"

#include <gmock/gmock.h>

#include "backend/gpu/stepper.h"

namespace sprat::gpu::cuda {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The default recipe's kernels with every tile, and the tutorial's.
std::vector<Source> default_sources() {
  const Network tutorial(DenseChain{{8, 6, 4, 1}, {}, Activation::sigmoid});
  const Limits limits = {.local_bytes = 49152, .group_size = 1024};
  std::vector<Source> sources = {
      group_source(tutorial, Optimizer::sgd, group_shape(tutorial, 32, limits).value()),
      scatter_source(),
      reduce_source(Optimizer::adamw),
      fill_source(),
      coefficients_source(Optimizer::adamw),
      expand_source(Optimizer::adamw),
      mean_source(),
      average_source()};
  for (const Tile tile : all_tiles) {
    const Network network(DenseChain{{1, 1, 1}, {}, Activation::silu});
    sources.insert(
        sources.end(),
        {pass_source(tile, network), pass_source(tile.with_vectors(), network),
         update_source(tile, Optimizer::adamw), matmul_source(tile), general_source(tile)});
  }
  return sources;
}

Compiler compiler_for(int capability) {
  // A driver for CUDA 12 rules out NVRTC 13.
  Compiler compiler = choose_compiler(installed_nvrtcs(), capability, 12090);
  if (compiler.nvrtc == nullptr) throw std::runtime_error(compiler.obstacle);
  return compiler;
}

std::string ptx_of(const Source& source) {
  return compile({compiler_for(61).nvrtc, "compute_61"}, "cuda", source).image;
}

class Architecture : public testing::TestWithParam<int> {};

TEST_P(Architecture, EveryKernelCompilesWithoutSpilling) {
  const Compiler compiler = compiler_for(GetParam());
  ASSERT_EQ(compiler.target, "sm_" + std::to_string(GetParam()));
  for (const Source& source : default_sources()) {
    const Compiled compiled = compile(compiler, "cuda", source, {"--ptxas-options=-v"});
    EXPECT_TRUE(compiled.image.starts_with("\177ELF"));
    EXPECT_THAT(compiled.log,
                HasSubstr(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"))
        << source.name << " with " << source.threads << " threads";
  }
}

INSTANTIATE_TEST_SUITE_P(Sm, Architecture, testing::Values(61, 75, 86, 90),
                         testing::PrintToStringParamName());

TEST(Nvrtc, EveryActivationAndOptimiserCompilesAndLocalMemoryIsAsPlanned) {
  const Limits limits = {.local_bytes = 49152, .group_size = 1024};
  const std::vector<ObjectivePtr> objectives = all_objectives();
  for (int kind = 0; kind <= static_cast<int>(Activation::identity); ++kind) {
    const Network network(DenseChain{{11, 40, 31, 5}, {}, static_cast<Activation>(kind)},
                          objectives[static_cast<std::size_t>(kind) % objectives.size()]);
    // Too much local memory would be an error here.
    const Source source = group_source(network, static_cast<Optimizer>(kind % 3),
                                       group_shape(network, 256, limits).value());
    EXPECT_FALSE(compile(compiler_for(61), "cuda", source).image.empty());
    // One literal without its f would run at a thirty-second of the speed.
    EXPECT_THAT(ptx_of(source), AllOf(HasSubstr(".f32"), Not(HasSubstr(".f64"))));
  }
}

TEST(Nvrtc, TheGeneralPathHasNoDoublesAndNoSumIsAtomic) {
  const std::string ptx = ptx_of(general_source(modest_tile));
  EXPECT_THAT(ptx, AllOf(HasSubstr(".f32"), Not(HasSubstr(".f64"))));
  EXPECT_THAT(ptx + ptx_of(scatter_source()),
              Not(testing::ContainsRegex("\t(atom|red)\\.[a-z.]*f32")));
}

TEST(Nvrtc, TilesAreReadAsVectors) {
  EXPECT_THAT(ptx_of(matmul_source(modest_tile)), HasSubstr("ld.shared.v4"));
  EXPECT_THAT(ptx_of(matmul_source(modest_tile.with_vectors())),
              AllOf(HasSubstr("ld.global.nc.v4"), HasSubstr("st.shared.v4")));
  EXPECT_THAT(ptx_of(scatter_source()), HasSubstr("ld.shared.v4"));
}

TEST(ChooseCompiler, SuitsBothTheCardAndTheDriver) {
  const std::vector<Nvrtc> both = {{13000, {75, 86, 90, 120}}, {12090, {50, 61, 75, 86, 90}}};
  const auto only_13 = std::span(both).first(1);
  const auto only_12 = std::span(both).last(1);
  EXPECT_EQ(choose_compiler(both, 86, 13000).nvrtc, &both[0]);
  EXPECT_EQ(choose_compiler(both, 86, 12020).nvrtc, &both[1]);
  EXPECT_EQ(choose_compiler(both, 61, 13000).target, "sm_61");
  EXPECT_EQ(choose_compiler(only_12, 120, 13000).target, "compute_90");
  EXPECT_THAT(choose_compiler(only_12, 120, 12080).obstacle, HasSubstr("too new for the driver"));
  EXPECT_THAT(choose_compiler(only_13, 86, 12080).obstacle, HasSubstr("for CUDA 12.8"));
  EXPECT_THAT(choose_compiler(only_13, 61, 13000).obstacle,
              HasSubstr("NVRTC 13.0 is too new for a card of compute 6.1. Run `pip install"));
  EXPECT_THAT(choose_compiler({}, 61, 13000).obstacle, HasSubstr("NVRTC is not installed"));
}

}  // namespace
}  // namespace sprat::gpu::cuda
