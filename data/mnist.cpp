#include <map>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/data/mnist.hpp>
#include <spool/ops/create.hpp>
#include <spool/ops/view.hpp>

namespace spool::data {
namespace {

namespace fs = std::filesystem;

// Files by their plain names: lower case, with dashes between words, and without ".gz".
using Listing = std::map<std::string, fs::path>;

std::string plain_name(std::string name) {
  for (char& c : name) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    if (c == '.' || c == '_') c = '-';
  }
  if (name.ends_with("-gz")) name.resize(name.size() - 3);
  return name;
}

Listing list_files(const fs::path& folder) {
  Listing files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || entry.is_directory()) continue;
    // Of a file and its gzipped twin, the first in order is the one that is quicker to read.
    fs::path& chosen = files[plain_name(name)];
    if (chosen.empty() || entry.path() < chosen) chosen = entry.path();
  }
  return files;
}

struct SplitFiles {
  fs::path images;
  fs::path labels;
};

SplitFiles find_split(const Listing& files, Split split) {
  const std::string images = "-images-idx3-ubyte";
  const std::string usual = split == Split::Train ? "train" : "t10k";
  const std::string other = split == Split::Train ? "train" : "test";

  SplitFiles found;
  std::string labels;
  for (const auto& [name, path] : files) {
    if (!name.ends_with(usual + images) && !name.ends_with(other + images)) continue;
    check(found.images.empty(), "it holds both {} and {}; give each set a folder of its own",
          found.images.filename().string(), path.filename().string());
    found.images = path;
    labels = name.substr(0, name.size() - images.size()) + "-labels-idx1-ubyte";
  }
  check(!found.images.empty(), "it has no {0}{1} and {0}-labels-idx1-ubyte, plain or .gz", usual,
        images);
  check(files.contains(labels), "it has {} but no {}", found.images.filename().string(), labels);
  found.labels = files.at(labels);
  return found;
}

}  // namespace

TensorDataset read_mnist(const fs::path& folder, Split split, const IdxOptions& options) {
  SplitFiles files;
  naming_file(split == Split::Train ? "no training set in" : "no test set in", folder,
              [&] { files = find_split(list_files(folder), split); });

  const Tensor labels = read_idx(files.labels, options);
  check(labels.dim() == 1 && is_integer(labels.dtype()), "'{}' holds {} {}, not a list of labels",
        files.labels.string(), labels.dtype(), labels.shape());
  const Tensor images = read_idx(files.images, options);
  check(images.dim() == 3, "'{}' holds {}, not [images, height, width]", files.images.string(),
        images.shape());
  check(images.size(0) == labels.size(0), "'{}' has {} images, but '{}' has {} labels",
        files.images.string(), images.size(0), files.labels.string(), labels.size(0));
  return TensorDataset(unsqueeze(images, 1), cast(labels, DType::Int64));
}

}  // namespace spool::data
