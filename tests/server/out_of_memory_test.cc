// The index agrees with the store even if memory runs out between the two.

#include <cstdlib>
#include <new>

#include "server/collection/collections.h"
#include "server/store/rocks/store.h"
#include "tests/support/fixtures.h"

namespace {

// Allocations of exactly this size fail on this thread.
thread_local std::size_t failing_size = 0;

}  // namespace

// The sanitizers bring their own.
#if !WEFT_SANITIZED
void* operator new(std::size_t size) {
  void* memory = size == failing_size && size != 0 ? nullptr : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
#endif

namespace weft::test {
namespace {

TEST(OutOfMemory, InTheIndexLosesNoWriteThatTheStoreHasTaken) {
  if (kSanitized) GTEST_SKIP() << "allocations cannot be made to fail under a sanitizer";
  const TempDir folder;
  const auto all = Must(Collections::Load(Must(OpenRocksStore(folder.path()))));
  Must(all->Create(
      {.name = "c", .recipe = Must(SignatureFamily::Create({.preset = "le-gaussian"})).recipe()}));
  const auto collection = Must(all->Open("c"));
  const auto put = [&](int first, int end) {
    std::vector<ItemWrite> writes;
    for (int i = first; i < end; ++i)
      writes.push_back({.record = {.item = {.id = std::to_string(i)},
                                   .parameters = {0, 0, 0, 1, 0, 0, 1, 0, 1}}});
    for (const absl::Status& status : collection->Write(std::move(writes))) Must(status);
  };
  put(0, 200);
  // The index then cannot start its second block of rows.
  failing_size = Slots::kBlock * collection->space().row_size() * sizeof(float);
  put(200, 300);
  EXPECT_THROW(collection->Count().IgnoreError(), std::bad_alloc);
  failing_size = 0;
  put(300, 310);
  EXPECT_EQ(Must(collection->Count()), 310);
  EXPECT_EQ(Must(collection->Snapshot()).Entries().size(), 310);
}

}  // namespace
}  // namespace weft::test
