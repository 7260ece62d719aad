#include "client/cli/files.h"

#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "tests/support/fixtures.h"

namespace weft::test {
namespace {

using testing::HasSubstr;

TEST(FindImages, CopesWithTheNamesAndLinksThatRealFoldersHave) {
  const TempDir folder;
  const std::string png = Encoded(Pattern("dots", 8));
  for (const char* name : {"bois clair/É 1.PNG", "砂/deep/2.png", "latin/caf\xE9.png", "top.JPG",
                           "no-extension", ".hidden.png", ".git/a.png", "latin/._a.png"}) {
    folder.Write(name, png);
  }
  folder.Write("notes.txt", "BM is how this note begins");
  folder.Write("top.JPG.ovr", png);
  std::filesystem::create_directory_symlink(folder.path(), folder / "latin/loop");
  std::filesystem::create_symlink("self", folder / "self");

  testing::internal::CaptureStderr();
  std::vector<std::pair<std::string, std::string>> found;
  for (const cli::FoundFile& file : Must(cli::FindImages({folder / ""})))
    found.emplace_back(file.id, file.label);
  const std::string said = testing::internal::GetCapturedStderr();
  using testing::Pair;
  EXPECT_THAT(found,
              testing::ElementsAre(Pair("bois clair/É 1.PNG", "bois clair"),
                                   Pair("latin/caf%E9.png", "latin"), Pair("no-extension", ""),
                                   Pair("top.JPG", ""), Pair("砂/deep/2.png", "砂")));
  EXPECT_THAT(said, testing::AllOf(HasSubstr("3 hidden files"), HasSubstr("2 non-image files"),
                                   HasSubstr("2 symbolic-link loops")));
}

TEST(FindImages, SaysWhenThereAreNone) {
  const TempDir empty;
  EXPECT_THAT(cli::FindImages({empty.path()}).status(),
              Fails(absl::StatusCode::kNotFound, "found no images"));
}

TEST(ReadFile, RefusesAHugeFileWithoutReadingIt) {
  const TempDir folder;
  std::filesystem::resize_file(folder.Write("huge.tif", ""), std::uintmax_t{1} << 36);
  EXPECT_THAT(cli::ReadFile(folder / "huge.tif"), IsInvalid("over the limit"));
}

TEST(Output, SpellsOutControlCharacters) {
  EXPECT_EQ(cli::Printable("é\x1B[2J\n"), "é\\x1b[2J\\x0a");
}

TEST(Progress, ShowsTheRateAndTheTimeLeft) {
  EXPECT_EQ(cli::DescribeProgress(250, 1000, 25),
            "[#####---------------] 250/1000  10.0/s  1:15 left");
}

}  // namespace
}  // namespace weft::test
