#include "server/guard/gate.h"

#include <thread>

#include "tests/support/process.h"

namespace weft::test {
namespace {

bool Never() { return false; }

TEST(Gate, AdmitsInOrderRefusesPastItsQueueAndLetsTheCancelledGo) {
  Gate gate("things", 10, 3);
  Gate::Permit held = Must(gate.Enter(6, Never));
  std::vector<int> order;
  std::atomic<bool> gone = false;
  {
    const std::jthread leaver([&] {
      EXPECT_TRUE(absl::IsCancelled(gate.Enter(5, [&] { return gone.load(); }).status()));
    });
    WaitUntil([&] { return gate.waiting() == 1; });
    const auto enter = [&](int units) {
      const Gate::Permit permit = Must(gate.Enter(units, Never));
      order.push_back(units);
    };
    const std::jthread larger_than_all(enter, 99);
    WaitUntil([&] { return gate.waiting() == 2; });
    const std::jthread small(enter, 1);
    WaitUntil([&] { return gate.waiting() == 3; });
    EXPECT_THAT(gate.Enter(1, Never),
                Fails(absl::StatusCode::kResourceExhausted, "too many things"));
    gone = true;
    WaitUntil([&] { return gate.waiting() == 2; });
    held.reset();
  }
  EXPECT_THAT(order, testing::ElementsAre(99, 1));
  EXPECT_EQ(gate.used(), 0);
}

}  // namespace
}  // namespace weft::test
