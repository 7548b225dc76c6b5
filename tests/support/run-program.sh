#!/bin/sh
# SPDX-License-Identifier: MIT
# Lets meson run a test program that QEMU's build makes later.
exec "$@"
