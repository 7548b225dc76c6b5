# SPDX-License-Identifier: GPL-2.0-or-later
# The devices of this QEMU build: one machine and what it selects.
CONFIG_RETROSOC_MINI=y
