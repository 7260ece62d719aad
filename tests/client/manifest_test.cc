#include "client/cli/manifest.h"

#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include "tests/support/fixtures.h"

namespace weft::test {
namespace {

absl::StatusOr<std::string> Read(const std::string& text) {
  const TempDir folder;
  WEFT_ASSIGN_OR_RETURN(const auto files, cli::ReadManifest(folder.Write("list.csv", text)));
  std::string summary;
  for (const cli::FoundFile& file : files) {
    summary += fmt::format("{}|{}|{}|{}|{}\n", file.path.lexically_relative(folder.path()).string(),
                           file.id, file.label, file.pixel_size, file.metadata);
  }
  return summary;
}

TEST(Manifest, GivesOneResultHoweverItWasSaved) {
  const std::string clean =
      "path,id,label,pixel_size,depth\na/1.png,,\"oak, old\",0.5,1.25\nb.png,007,pin é,,\n";
  const std::string expected =
      "a/1.png|a/1.png|oak, old|0.5|{\"depth\": \"1.25\"}\nb.png|007|pin é|0|{}\n";
  const std::string semicolons =
      "sep=;\npath;id;label;pixel_size;depth\na\\1.png;;oak, old;0,5;1,25\nb.png;007;pin "
      "é\xC2\xA0\n";
  const std::string tabs =
      "path\tid\tlabel\tpixel_size\tdepth\na/1.png\t\toak, old\t0.5\t1.25\nb.png\t007\tpin "
      "é\n";
  const std::string json_lines =
      R"({"path": "a/1.png", "Label": "oak, old", "pixel_size": 0.5, "metadata": {"depth": 1.25}})"
      "\r\n\r\n"
      R"({"path": "b.png", "id": "007", "label": "pin é", "depth": null})";
  for (const std::string& text : std::vector<std::string>{
           clean, "\xEF\xBB\xBF" + clean, absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
           absl::StrReplaceAll(clean, {{"\n", "\r"}}),
           absl::StrReplaceAll(clean, {{"\n", "\n\n,,,,\n"}}),
           absl::StrReplaceAll(clean, {{"\n", ",,\n"}}), "Survey, 2026\n\n" + clean,
           clean.substr(0, clean.size() - 1),
           absl::StrReplaceAll(clean, {{"path,id,label,pixel_size,depth",
                                        "File Name, ID ,LABEL,Pixel Size,Depth"}}),
           semicolons, tabs, json_lines}) {
    EXPECT_EQ(Must(Read(text)), expected) << text;
  }
}

TEST(Manifest, NamesWhatIsAmbiguousOrWrong) {
  EXPECT_THAT(Read("name,label\na.png,x\n"), IsInvalid("no column is headed 'path'"));
  EXPECT_THAT(Read("path,label\n\na.png,oak, old\n"),
              IsInvalid("row 3 has 'old' in a column without a heading"));
  EXPECT_THAT(Read("path,Label,label\na.png,x,y\n"), IsInvalid("two columns for 'label'"));
  EXPECT_THAT(Read("path,label\na.png,\"x\nb.png,y\n"), IsInvalid("unclosed quote"));
  EXPECT_THAT(Read("path,label\na.png,caf\xE9\n"), IsInvalid("line 2 is not UTF-8"));
  EXPECT_THAT(Read("path,pixel_size\na.png,10 cm\n"),
              IsInvalid("row 2 has the pixel size '10 cm'"));
  EXPECT_THAT(Read("path,label\n,x\n"), IsInvalid("row 2 has no path"));
  EXPECT_THAT(Read(std::string(100000, '[')), IsInvalid("row 1 is not one JSON object"));
}

}  // namespace
}  // namespace weft::test
