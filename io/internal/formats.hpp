#pragma once

// The formats, which docs/saving.md specifies. A writer takes only defined tensors of numbers.

#include <spool/io/internal/archive.hpp>

namespace spool::io {

/// The first bytes of a .spool file.
inline constexpr std::string_view kSpoolMagic = "\x89SPOOL\r\n";
/// The name of a tensor that was given none, as in NumPy.
inline constexpr char kUnnamed[] = "arr_0";

void write_spool(const StateDict& state, std::streambuf& file);
void write_safetensors(const StateDict& state, std::streambuf& file);
void write_npy(const StateDict& state, std::streambuf& file);
void write_npz(const StateDict& state, std::streambuf& file);

std::unique_ptr<Archive> open_spool(const std::filesystem::path& path);
std::unique_ptr<Archive> open_safetensors(const std::filesystem::path& path);
std::unique_ptr<Archive> open_npy(const std::filesystem::path& path);
std::unique_ptr<Archive> open_npz(const std::filesystem::path& path);

/// Writes the format that the extension names, and .spool if it names none.
void write_archive(const StateDict& state, const std::filesystem::path& path);

/// Opens the format that the extension names, or a .spool file under any name.
std::unique_ptr<Archive> open_archive(const std::filesystem::path& path);

}  // namespace spool::io
