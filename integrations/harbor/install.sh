#!/bin/bash
# Usage: install.sh <folder> <tarball or git URL>
# Installs Banana in the folder, with a Node of its own if need be. The task's PATH and Node stay as they are.
set -euo pipefail

folder=$1
package=$2
releases=${NODEJS_ORG_MIRROR:-https://nodejs.org/dist}/latest-v22.x

has_usable_node() {
  command -v npm >/dev/null && node -e '
    const [major, minor] = process.versions.node.split(".").map(Number);
    process.exit(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19) ? 0 : 1);
  '
}

download_node() {
  local architecture
  architecture=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')

  curl -fsSL --retry 3 "$releases/SHASUMS256.txt" | grep -- "-linux-$architecture.tar.gz\$" >node.sha256
  read -r _ archive <node.sha256
  curl -fsSL --retry 3 -O "$releases/$archive"
  sha256sum -c node.sha256

  mkdir -p runtime
  tar -xzf "$archive" -C runtime --strip-components 1 --no-same-owner
  rm "$archive"
  PATH=$folder/runtime/bin:$PATH
}

cd "$folder"
has_usable_node || download_node

if ! has_usable_node; then
  echo "Node's own build needs glibc 2.28 and does not run in this image. Add Node 22.12 or later and npm to it." >&2
  exit 1
fi

ln -sf "$(node -p process.execPath)" node
npm install --global --prefix "$folder" --install-links --no-audit --no-fund -- "$package"
./node bin/banana version
