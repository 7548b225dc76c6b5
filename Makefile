# SPDX-License-Identifier: MIT
# Forwards to scripts/. `make help` prints the lines that start with ##.

.DEFAULT_GOAL := all
.NOTPARALLEL:
.PHONY: $(shell sed -n 's/^\#\# \([a-z][a-z0-9-]*\) .*/\1/p' Makefile)

## all                 set up and build (the default); QEMU_SERIES=11.1 or 10.0
all:
	@scripts/build.sh

## host                build only rsnpu and librsnpu, in build-host/
host:
	@scripts/build.sh --host-only

## demo                run the built-in model on the machine
demo: all
	@scripts/demo.sh

## debug               start the demo halted, with gdb attached
debug: all
	@scripts/packages.sh debug
	@scripts/debug.sh

## test                run all tests; TESTS= takes arguments of `meson test`
test:
	@scripts/test.sh

## test-sanitize       the same under ASan and UBSan, QEMU included
test-sanitize:
	@scripts/test-sanitize.sh all

## test-sanitize-host  its host-side part
test-sanitize-host:
	@scripts/test-sanitize.sh host

## test-aarch64        cross-build, and run the unit tests under qemu-aarch64
test-aarch64:
	@scripts/test-aarch64.sh

## fuzz                run each fuzzer briefly, or for FUZZ_SECONDS=
fuzz:
	@scripts/test-sanitize.sh fuzz

## lint                check format, lint and types
lint: all
	@scripts/lint.sh

## assets              download the MLPerf Tiny models into assets/
assets:
	@scripts/assets.sh

## bench               time them beside TensorFlow Lite
bench: all
	@scripts/bench.sh

## install             install under PREFIX= (and DESTDIR=)
install:
	@scripts/install.sh

## dist                make a source and a binary tarball in build/dist/
dist: all
	@scripts/dist.sh

## patches             export the QEMU side as a series in build/patches/
patches:
	@scripts/export-patches.sh

## clean               remove what was built, and keep what was downloaded
clean:
	@scripts/clean.sh

## help                print this list
help:
	@sed -n 's/^## /make /p' Makefile
