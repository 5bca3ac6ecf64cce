#include <map>
#include <set>
#include <spool/core/internal/files.hpp>
#include <spool/core/internal/log.hpp>
#include <spool/data/image_folder.hpp>
#include <spool/data/internal/codecs.hpp>
#include <spool/data/internal/input_file.hpp>
#include <spool/data/internal/samples.hpp>
#include <spool/data/internal/unicode.hpp>
#include <spool/ops/create.hpp>

namespace spool::data {
namespace {

namespace fs = std::filesystem;

// Sorted, and without what systems and archivers leave behind.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    const std::string name = path.filename().string();
    if (!name.starts_with('.') && name != "__MACOSX" && name != "@eaDir" && name != "Thumbs.db" &&
        name != "desktop.ini") {
      entries.push_back(path);
    }
  }
  std::ranges::sort(entries);
  return entries;
}

// By content, since names mislead: downloads lack an extension, and error pages end in ".jpg".
bool is_picture(const fs::path& path) {
  bool found = false;
  naming_file("cannot read", path, [&] {
    if (fs::is_regular_file(path)) found = has_picture_signature(InputFile(path));
  });
  return found;
}

// macOS stores accents apart from their letters. A name need not be UTF-8 at all.
std::string class_name_of(const fs::path& folder) try {
  return composed(folder.filename().string());
} catch (const Error&) {
  return folder.filename().string();
}

struct Listing {
  explicit Listing(const fs::path& root) : entered{fs::canonical(root)} {
    for (const fs::path& path : entries_of(root)) {
      if (fs::is_directory(path)) {
        add(path, classes[class_name_of(path)]);
      } else {
        strays.push_back(path);
      }
    }
    std::erase_if(classes, [](const auto& entry) {
      if (!entry.second.empty()) return false;
      log_message(LogLevel::Warning, "the folder '{}' has no pictures, so it is no class",
                  entry.first);
      return true;
    });
  }

  void add(const fs::path& folder, std::vector<std::string>& pictures) {
    if (!entered.insert(fs::canonical(folder)).second) {  // A link leads back here.
      return strays.push_back(folder);
    }
    for (const fs::path& path : entries_of(folder)) {
      if (fs::is_directory(path)) {
        add(path, pictures);
      } else if (is_picture(path)) {
        pictures.push_back(path.string());
      } else {
        strays.push_back(path);
      }
    }
  }

  std::set<fs::path> entered;
  std::map<std::string, std::vector<std::string>> classes;
  std::vector<fs::path> strays;
};

void check_is_one_split(const fs::path& folder) {
  for (const char* name : {"train", "Train", "training", "Training"}) {
    if (!fs::is_directory(folder / name)) continue;
    const std::vector<fs::path> entries = entries_of(folder / name);
    const auto is_folder = [](const fs::path& path) { return fs::is_directory(path); };
    check(std::ranges::count_if(entries, is_folder) < 2 || std::ranges::any_of(entries, is_picture),
          "its subfolders seem to be splits, not classes; read '{}' instead",
          (folder / name).string());
  }
}

}  // namespace

ImageFolder::ImageFolder(const fs::path& folder, const ImageFolderOptions& options)
    : reading_{options.channels, options.size, options.max_pixels},
      class_names_(options.class_names) {
  std::vector<Picture> pictures;
  naming_file("cannot read", folder, [&] {
    check_is_one_split(folder);
    Listing listing(fs::absolute(folder));
    check(!listing.classes.empty(),
          "it has no subfolder with PNG or JPEG pictures; give each class a subfolder of its own");
    for (auto& [name, paths] : listing.classes) {
      int64_t target = std::ssize(class_names_);
      if (options.class_names.empty()) {
        class_names_.push_back(name);
      } else {
        target = std::ranges::find(class_names_, name) - class_names_.begin();
        check(target < std::ssize(class_names_), "'{}' is not one of the given classes", name);
      }
      for (std::string& path : paths) pictures.push_back({std::move(path), target});
    }
    if (listing.strays.empty()) return;
    log_message(
        LogLevel::Warning, "left out what is no PNG or JPEG in a class's folder: '{}'{}",
        listing.strays[0].string(),
        listing.strays.size() > 1 ? format_message(" and {} more", listing.strays.size() - 1) : "");
  });
  pictures_ = std::make_shared<const std::vector<Picture>>(std::move(pictures));
}

fs::path ImageFolder::path(int64_t index) const {
  check_index("ImageFolder", index, size());
  return (*pictures_)[index].path;
}

Sample ImageFolder::get(int64_t index) const {
  return {read_image(path(index), reading_), full({}, (*pictures_)[index].target)};
}

}  // namespace spool::data
