#pragma once

#include <filesystem>
#include <spool/data/dataset.hpp>
#include <spool/data/image.hpp>

namespace spool::data {

/// Options of ImageFolder.
struct ImageFolderOptions {
  Ints size = {};        ///< As in ImageOptions. Pictures of mixed sizes need it to share a batch.
  int64_t channels = 3;  ///< As in ImageOptions.
  /// The classes in order, so that a test set gets the training set's targets although it lacks a
  /// class. By default, the subfolders' names, sorted.
  std::vector<std::string> class_names = {};
  int64_t max_pixels = ImageOptions().max_pixels;  ///< A larger picture is an error once read.
};

/// The PNG and JPEG files below a folder that has one subfolder per class. Each is read when it is
/// asked for, so the set may be of any size. Inputs are uint8 [C, H, W], and targets int64.
class ImageFolder final : public Dataset {
 public:
  /// Lists the pictures. Hidden files are passed over, and other strays with a line in the log.
  explicit ImageFolder(const std::filesystem::path& folder, const ImageFolderOptions& options = {});

  /// These are as for any Dataset. Each get() decodes the file anew.
  int64_t size() const override { return std::ssize(*pictures_); }
  Sample get(int64_t index) const override;
  std::vector<std::string> class_names() const override { return class_names_; }
  bool is_thread_safe() const override { return true; }

  /// The file of the sample at `index`.
  std::filesystem::path path(int64_t index) const;

 private:
  struct Picture {
    std::string path;
    int64_t target;
  };

  ImageOptions reading_;
  std::vector<std::string> class_names_;
  std::shared_ptr<const std::vector<Picture>> pictures_;
};

}  // namespace spool::data
