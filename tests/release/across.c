/* No linker sees a handle pass between shared libraries of two versions, so the receiver must refuse it. */
#include "check.h"
#include "handles.h"
#include "standin.h"

static void pass_a_batch(const struct version *maker, const struct version *other, const char *words) {
    cuda_launch_batch *batch;
    char *byte;
    CUDA_REQUIRE(cudaMallocHost((void **)&byte, 1));
    CUDA_REQUIRE(maker->create(&batch));
    CUDA_REQUIRE(maker->fill(batch, byte, 1, 1));
    CUDA_REQUIRE(maker->submit(batch, 0));
    CHECK(other->fill(batch, byte, 2, 1) != cudaSuccess);
    CHECK(other->submit(batch, 0) != cudaSuccess);
    CHECK_HAS(other->message(), words);
    CHECK_EQUAL(*byte, 1);
}

TEST(a_released_batch_is_refused) { pass_a_batch(&old_version, &new_version, "another version"); }
TEST(the_release_refuses_our_batch) {
    pass_a_batch(&new_version, &old_version, "from a later cuda_launch_batch.h");
}

#if CUDART_VERSION >= 12080
static void pass_a_module(const struct version *maker, const struct version *other, const char *words) {
    static const char ptx[] = ".version 7.0\n.target sm_75\n.entry idle()\n{ ret; }\n";
    const cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(100), 32); /* configs do pass */
    cuda_launch_module *module;
    CUDA_REQUIRE(maker->load(&module, ptx, sizeof ptx));
    CUDA_REQUIRE(maker->call(module, "idle", config, 0, NULL, NULL));
    CHECK(other->call(module, "idle", config, 0, NULL, NULL) != cudaSuccess);
    CHECK_HAS(other->message(), words);
    CHECK(standin_launches() == 1 && standin_last()->grid.x == 4);
}

TEST(a_released_module_is_refused) { pass_a_module(&old_version, &new_version, "another version"); }
TEST(the_release_refuses_our_module) { pass_a_module(&new_version, &old_version, "no kernel called"); }
#endif
