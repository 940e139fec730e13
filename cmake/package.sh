#!/usr/bin/env bash
# Usage: package.sh BUILD_FOLDER [OUTPUT_FOLDER]
# Packs the program in BUILD_FOLDER as two Debian packages and a tarball, and prints their paths. They go to
# BUILD_FOLDER/packages by default. It needs no root, and runs on Debian with dpkg-dev, patchelf and python3.
set -euo pipefail
shopt -s inherit_errexit
umask 022

if (($# < 1 || $# > 2)) || [[ ! -x $1/troupe ]]; then
  echo "Usage: $0 BUILD_FOLDER [OUTPUT_FOLDER], where BUILD_FOLDER holds the built troupe" >&2
  exit 1
fi
build=$(realpath "$1")
output=$(realpath -m "${2:-$build/packages}")
sources=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/package
version=$("$build/troupe" version | sed -n 's/.*BuildID: Troupe-\([^ ]*\).*/\1/p')
architecture=$(dpkg --print-architecture)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The program loads these with dlopen, so no tool sees that it needs them.
readonly loaded_libraries=(libcurl.so.4 libpq.so.5)
readonly loaded_packages='libcurl4 (>= 7.85.0), libpq5, ca-certificates'
# A host's modules for looking up users may need these parts of the C library, which must match the rest.
readonly libc_parts=(libpthread.so.0 libdl.so.2 librt.so.1 libresolv.so.2 libutil.so.1 libnss_compat.so.2)

# These are compiled or bundled into the program.
readonly embedded_packages=(
  libboost1.74-dev libcli11-dev libcpp-jwt-dev libmsgpack-cxx-dev nlohmann-json3-dev node-chart.js)

# install_component COMPONENT ROOT
install_component() {
  DESTDIR=$2 cmake --install "$build" --component "$1" --prefix /usr --strip >/dev/null
}

# copy_licences PREFIX PACKAGE...
copy_licences() {
  local package
  for package in "${@:2}"; do
    install -Dm644 "/usr/share/doc/$package/copyright" "$1/share/doc/troupe/libraries/$package"
  done
}

# build_deb NAME ARCHITECTURE, of the tree $work/NAME, with the rest of the control file on standard input.
build_deb() {
  local root=$work/$1 file=$output/$1_${version}_$2.deb
  find "$root/usr/share/man" -type f -exec gzip -9n {} +
  mkdir -p "$root/DEBIAN"
  (cd "$root" && find . -type f ! -path './DEBIAN/*' ! -path './etc/*' -printf '%P\0' | sort -z |
    xargs -0 md5sum >DEBIAN/md5sums)
  cat >"$root/DEBIAN/control" <<END
Package: $1
Version: $version
Architecture: $2
Maintainer: The Troupe project
Installed-Size: $(du -sk --exclude=DEBIAN "$root" | cut -f1)
Section: science
Priority: optional
$(cat)
END
  dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$file" >/dev/null
  echo "$file"
}

# linked_packages PROGRAM
linked_packages() {
  mkdir "$work/debian"
  touch "$work/debian/control"
  (cd "$work" && dpkg-shlibdeps -O --warnings=0 "$1") | sed 's/^shlibs:Depends=//'
}

pack_troupe() {
  local root=$work/troupe linked
  cp -a "$work/tree" "$root"
  # Under this name it is not read, so every user has a personal pool until the admin decides otherwise.
  install -Dm644 -t "$root/etc/troupe" "$sources/troupe.conf.example"
  mkdir "$root/etc/troupe/config.d" "$root/DEBIAN"
  linked=$(linked_packages "$root/usr/bin/troupe")
  echo /etc/troupe/troupe.conf.example >"$root/DEBIAN/conffiles"
  install "$sources/postinst.sh" "$root/DEBIAN/postinst"
  install "$sources/prerm.sh" "$root/DEBIAN/prerm"
  # Where Debian 12 keeps these two.
  mv "$root/usr/share/zsh/"{site-functions,vendor-completions}
  mv "$root/usr/lib" "$root/lib"
  build_deb troupe "$architecture" <<END
Depends: $linked, $loaded_packages
Suggests: troupe-condor
Description: high-throughput batch system that runs HTCondor's submit files
 One program holds the queue, the matchmaker, the execute node, the HTTP API,
 the dashboard and every command. With no configuration, each user gets a
 personal pool.
END
}

pack_condor_names() {
  install_component condor "$work/troupe-condor"
  build_deb troupe-condor all <<END
Depends: troupe (= $version)
Conflicts: condor, htcondor
Description: HTCondor's command names for Troupe
 Links such as condor_submit and condor_q, for scripts and tools that were
 written for HTCondor. Beside a real HTCondor, use "troupe env" instead.
END
}

# copy_libraries FOLDER: those that the program can come to use, and its loader.
copy_libraries() {
  local name paths=() needed
  for name in "${loaded_libraries[@]}" "${libc_parts[@]}"; do paths+=("$(c++ -print-file-name="$name")"); done
  needed=$(ldd "$build/troupe" "${paths[@]}" | grep -o '/[^ ]* (' | tr -d ' (' | sort -u)
  cp -L "${paths[@]}" "$1"
  xargs cp -Lt "$1" <<<"$needed"
}

# packages_of LIBRARY...
packages_of() {
  dpkg-query -S "${@/#*\//*/$(c++ -print-multiarch)/}" | cut -d: -f1 | sort -u
}

pack_tarball() {
  local name root packages
  name=troupe-$version-linux-$(uname -m)
  root=$work/$name
  cp -a "$work/tree/usr" "$root"
  rm -r "$root/lib/systemd"
  mkdir "$root/libexec"
  mv "$root/bin/troupe" "$root/libexec/troupe"
  c++ -std=c++20 -O2 -Wall -Wextra -static-pie -s -Wl,--gc-sections -o "$root/bin/troupe" "$sources/starter.cpp"

  copy_libraries "$root/lib"
  packages=$(packages_of "$root/lib"/*)
  # shellcheck disable=SC2086
  copy_licences "$root" $packages
  ln -s "$(basename "$(patchelf --print-interpreter "$root/libexec/troupe")")" "$root/lib/ld.so"
  # Unlike RUNPATH, an RPATH also serves the libraries' own needs, and wins over a user's LD_LIBRARY_PATH.
  # shellcheck disable=SC2016
  patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$root/libexec/troupe"

  tar -C "$work" --owner=0 --group=0 --sort=name -czf "$output/$name.tar.gz" "$name"
  echo "$output/$name.tar.gz"
}

mkdir -p "$output"
install_component troupe "$work/tree"
copy_licences "$work/tree/usr" "${embedded_packages[@]}"
pack_troupe
pack_condor_names
pack_tarball
