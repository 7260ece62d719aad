#include "server/scene/folder_spool.h"

#include "tests/support/fixtures.h"

namespace weft::test {
namespace {

std::string IdOf(std::string_view bytes) {
  UploadId id;
  id.Add(bytes);
  return id.Finish();
}

class SpoolTest : public testing::Test {
 protected:
  absl::StatusOr<std::uint64_t> Send(std::string_view file, std::size_t from, std::size_t to) {
    return spool_->Append(IdOf(file), file.size(), from, file.substr(from, to - from));
  }

  TempDir folder_;
  std::unique_ptr<Spool> spool_ = Must(FolderSpool::Open(folder_.path(), 20));
};

TEST_F(SpoolTest, AnUploadResumesAfterARestartAndIgnoresARepeatedChunk) {
  EXPECT_EQ(Must(Send("0123456789", 0, 4)), 4);
  EXPECT_TRUE(absl::IsFailedPrecondition(spool_->Borrow(IdOf("0123456789")).status()));
  spool_ = Must(FolderSpool::Open(folder_.path(), 20));
  EXPECT_EQ(Must(Send("0123456789", 0, 4)), 4);
  EXPECT_EQ(Must(Send("0123456789", 4, 10)), 10);
  Spool::Lease lease = Must(spool_->Borrow(IdOf("0123456789")));
  EXPECT_EQ(ReadBytes(lease->path), "0123456789");
  spool_->Release(std::move(lease));
  EXPECT_THAT(FilesUnder(folder_.path()), testing::IsEmpty());
}

TEST_F(SpoolTest, StaysWithinItsLimitButKeepsWhatIsInUse) {
  for (const char* file : {"first file", "other file"}) Must(Send(file, 0, 10));
  const Spool::Lease first = Must(spool_->Borrow(IdOf("first file")));
  Must(Send("third file", 0, 10));
  EXPECT_FALSE(spool_->Borrow(IdOf("other file")).ok());
  const Spool::Lease third = Must(spool_->Borrow(IdOf("third file")));
  EXPECT_TRUE(absl::IsResourceExhausted(Send("other file", 0, 10).status()));
  EXPECT_THAT(Send("a file that is over the limit", 0, 1), IsInvalid("raise that limit"));
  EXPECT_EQ(FilesUnder(folder_.path()).size(), 2);
}

TEST_F(SpoolTest, RefusesAnIdThatIsAPathOrThatDoesNotMatch) {
  EXPECT_THAT(spool_->Append("../../../../../../../../../../ab", 1, 0, "x"),
              IsInvalid("hexadecimal"));
  EXPECT_TRUE(absl::IsDataLoss(spool_->Append(IdOf("good"), 4, 0, "evil").status()));
  EXPECT_EQ(Must(Send("good", 0, 4)), 4);
}

}  // namespace
}  // namespace weft::test
