#include "client/cli/files.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include <absl/strings/ascii.h>
#include <utf8cpp/utf8.h>

#include "base/image_format.h"
#include "base/limits.h"
#include "client/cli/draft_file.h"
#include "client/cli/output.h"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

absl::Status FileError(const fs::path& path, std::error_code error) {
  return About(PathText(path), error == std::errc::no_such_file_or_directory
                                   ? NotFound("{}", error.message())
                                   : FailedPrecondition("{}", error.message()));
}

std::error_code LastError() { return {errno, std::generic_category()}; }

// A file that is named like an image counts even if it is not one, so that its fault is reported.
bool IsImage(const fs::path& path) {
  constexpr std::array kExtensions{".jpg", ".jpeg", ".png", ".webp", ".bmp", ".pbm", ".pgm",
                                   ".ppm", ".pnm",  ".tif", ".tiff", ".jp2", ".j2k"};
  const std::string extension = ExtensionOf(path);
  if (std::ranges::find(kExtensions, extension) != kExtensions.end()) return true;
  // GDAL's overviews and masks are TIFF files that sit beside the image they belong to.
  if (extension == ".ovr" || extension == ".msk") return false;
  std::array<char, kImageMagicBytes> magic{};
  std::ifstream file(path, std::ios::binary);
  file.read(magic.data(), magic.size());
  return SniffImageFormat({magic.data(), static_cast<std::size_t>(file.gcount())}).has_value();
}

class Walk {
 public:
  void Folder(const fs::path& folder, const fs::path& relative) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    if (std::ranges::find(ancestors_, real) != ancestors_.end()) {
      ++loops;
      return;
    }
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error))
      entries.push_back(*it);
    if (error) Add(folder, relative, FileError(folder, error));
    std::ranges::sort(entries, {}, [](const fs::directory_entry& entry) -> auto& {
      return entry.path().native();
    });
    ancestors_.push_back(real);
    for (const fs::directory_entry& entry : entries)
      Entry(entry, relative / entry.path().filename());
    ancestors_.pop_back();
  }

  void Add(const fs::path& path, const fs::path& relative,
           absl::Status problem = absl::OkStatus()) {
    files.push_back({.path = path,
                     .id = PathText(relative),
                     .label = relative.has_parent_path() ? PathText(*relative.begin()) : "",
                     .problem = std::move(problem)});
  }

  std::vector<FoundFile> files;
  std::size_t hidden = 0, others = 0, loops = 0;

 private:
  void Entry(const fs::directory_entry& entry, const fs::path& relative) {
    std::error_code error;
    if (entry.path().filename().native().starts_with('.')) {
      ++hidden;
    } else if (entry.is_directory(error)) {
      Folder(entry.path(), relative);
    } else if (error == std::errc::too_many_symbolic_link_levels) {
      ++loops;
    } else if (!entry.is_other(error) && IsImage(entry.path())) {
      Add(entry.path(), relative);
    } else {
      ++others;
    }
  }

  std::vector<fs::path> ancestors_;
};

}  // namespace

absl::StatusOr<std::vector<FoundFile>> FindImages(const std::vector<std::string>& paths) {
  Walk walk;
  for (const fs::path path : paths) {
    std::error_code error;
    if (fs::is_directory(path, error)) {
      walk.Folder(path, "");
    } else {
      walk.Add(path, path.filename(), error ? FileError(path, error) : absl::OkStatus());
    }
  }
  if (walk.hidden > 0) Say("skipped " + Counted(walk.hidden, "hidden file"));
  if (walk.others > 0) Say("skipped " + Counted(walk.others, "non-image file"));
  if (walk.loops > 0) Say("skipped " + Counted(walk.loops, "symbolic-link loop"));
  if (walk.files.empty())
    return NotFound("found no images in {}",
                    paths.size() == 1 ? PathText(paths[0]) : "those folders");
  return std::move(walk.files);
}

std::string PathText(const fs::path& path) {
  const std::string& bytes = path.native();
  std::string text;
  for (auto at = bytes.begin(); at != bytes.end();) {
    const auto bad = utf8::find_invalid(at, bytes.end());
    text.append(at, bad);
    if (bad == bytes.end()) break;
    text += fmt::format("%{:02X}", static_cast<unsigned char>(*bad));
    at = bad + 1;
  }
  return text;
}

std::string ExtensionOf(const fs::path& path) {
  return absl::AsciiStrToLower(path.extension().string());
}

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return FileError(path, LastError());
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  // A pipe has no size, so it is read in steps.
  const std::size_t step = error ? std::size_t{1} << 20 : size + 1;
  std::string bytes;
  while (file && std::max(bytes.size(), step - 1) <= kMaxImageBytes) {
    const std::size_t had = bytes.size();
    bytes.resize(had + step);
    file.read(&bytes[had], static_cast<std::streamsize>(step));
    bytes.resize(had + file.gcount());
  }
  if (file.bad()) return FileError(path, LastError());
  if (file) {
    return InvalidArgument(
        "{}: the file is over the limit of {} MiB; ingest a large scene with --tile",
        PathText(path), kMaxImageBytes >> 20);
  }
  return bytes;
}

v1::Image NamedImage(const FoundFile& file, v1::Image base_image) {
  base_image.set_name(PathText(file.path));
  if (file.pixel_size > 0) base_image.set_pixel_size(file.pixel_size);
  return base_image;
}

absl::StatusOr<v1::Image> ReadImage(const FoundFile& file, const v1::Image& base_image) {
  WEFT_RETURN_IF_ERROR(file.problem);
  v1::Image image = NamedImage(file, base_image);
  WEFT_ASSIGN_OR_RETURN(*image.mutable_data(), ReadFile(file.path));
  return image;
}

absl::Status WriteFile(const fs::path& path, std::string_view bytes) {
  DraftFile file(path);
  WEFT_RETURN_IF_ERROR(file.status());
  file.stream() << bytes;
  return file.Finish();
}

}  // namespace weft::cli
