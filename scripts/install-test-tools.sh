#!/bin/sh
# Install the programs that the tests need, where apt can do so without asking for a password.
set -eu

missing=""
command -v chromium >/dev/null || command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null ||
    missing="$missing chromium"
command -v exiftool >/dev/null || missing="$missing libimage-exiftool-perl"
[ "$(uname -sm)" != "Linux x86_64" ] || command -v qemu-x86_64 >/dev/null || missing="$missing qemu-user"
# MegaDetector's validator imports OpenCV, which links to libGL.
[ "$(uname -s)" != Linux ] || /sbin/ldconfig -p | grep -q 'libGL\.so\.1' || missing="$missing libgl1"
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
else
    echo "The tests need these programs (by their Debian names):$missing" >&2
    echo "Install them, or run: sudo $0" >&2
    exit 1
fi
