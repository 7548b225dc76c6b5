# SPDX-License-Identifier: MIT

# Compile librsnpu's source into the tools, so rsnpu needs no shared library.
tools_sources += files('engine.c', '../../lib/rsnpu.c')
