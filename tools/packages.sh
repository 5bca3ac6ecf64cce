# shellcheck shell=bash
# Installing Debian and Ubuntu packages, for the scripts that source this file.

# shellcheck disable=SC2034
build_packages=(ninja-build libeigen3-dev libhwy-dev libfmt-dev libspdlog-dev
  libcereal-dev zlib1g-dev libcli11-dev libpng-dev libjpeg-dev libexif-dev libcsv-dev
  libutf8proc-dev nlohmann-json3-dev libzip-dev libprotozero-dev libisal-dev doctest-dev)
# shellcheck disable=SC2034
mpi_packages=(libopenmpi-dev openmpi-bin)
# shellcheck disable=SC2034
onnx_packages=(libonnx-dev libprotobuf-dev)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the given packages that are missing. Does nothing on a system without apt.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing missing packages: ${missing[*]}" >&2
  # One unreachable source fails the update, though the others may have all that we need.
  as_root apt-get update -qq >&2 || true
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 && return
  echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
  exit 1
}
