# SPDX-License-Identifier: MIT

# Relocation and the CPU steps, which the host runs too.
plan_sources = files('runtime/plan.c', 'runtime/softmax.c', 'runtime/steps.c')
plan_runtime_dep = declare_dependency(
  link_with: static_library('plan', plan_sources, dependencies: base_dep),
  dependencies: base_dep,
)

# The images that rsnpu needs.
firmware = []
if not get_option('firmware')
  subdir_done()
endif

retrosoc_cc = find_program('retrosoc-cc')
firmware_flags = ['-std=gnu17', '-Wall', '-Wextra', '-Werror',
                  '-Wmissing-prototypes', '-Wshadow', '-Wvla']
runtime_sources = plan_sources + files(
  'hal/clint.c',
  'hal/hp_mailbox.c',
  'hal/npu.c',
  'hal/resource.c',
  'hal/sysctrl.c',
  'hal/uart.c',
  'lib/printf.c',
  'lib/string.c',
  'runtime/model.c',
  'startup/exit.c',
  'startup/start.S',
  'startup/trap-entry.S',
  'startup/trap.c',
)
hart_sources = {
  'lp': files('lp/cache.c', 'lp/xh3irq.c'),
  'hp': files('hp/cache.c', 'hp/plic.c'),
}
lp_layouts = ['xip', 'ld2_sram', 'ld2_all_sram', 'ld2_psram', 'ld2_sdram']
link_scripts = []
foreach name : lp_layouts + ['hp', 'retrosoc-memory', 'retrosoc-sections']
  link_scripts += files('link' / name + '.ld')
endforeach

# To build an image for 'lp' or 'hp':
#   custom_target(input: 'main.c', output: 'main.elf',
#                 command: firmware_cc['lp'] + ['--layout=xip', '-DANY'])
firmware_cc = {}
foreach hart, sources : hart_sources
  objects = generator(retrosoc_cc, output: '@PLAINNAME@.o',
    depfile: '@PLAINNAME@.d',
    arguments: ['--hart', hart, firmware_flags, '-c', '@INPUT@', '-o',
                '@OUTPUT@', '-MD', '-MF', '@DEPFILE@'],
  ).process(runtime_sources + sources)
  runtime = custom_target(input: objects, output: f'runtime-@hart@.o',
    command: [retrosoc_cc, '--hart', hart, '-r', '@INPUT@', '-o', '@OUTPUT@'],
    depend_files: link_scripts)
  firmware_cc += {hart: [retrosoc_cc, '--hart', hart, firmware_flags,
                         '--no-runtime', runtime, '@INPUT@', '-o', '@OUTPUT@']}

  firmware += custom_target(input: 'runner/main.c',
    output: f'runner-@hart@.elf', command: firmware_cc[hart],
    depend_files: 'runner/protocol.h', install: true, install_dir: private_dir)
endforeach

# The installed kit keeps the relative paths between sources and headers.
install_subdir('../include/retrosoc', install_dir: kit_dir / 'include')
install_data('retrosoc-cc', install_dir: kit_dir / 'firmware')
foreach directory : ['examples', 'hal', 'hp', 'lib', 'link', 'lp', 'runtime', 'startup']
  install_subdir(directory, install_dir: kit_dir / 'firmware',
                 exclude_files: 'meson.build')
endforeach
install_symlink('retrosoc-cc', install_dir: get_option('bindir'),
                pointing_to: '..' / kit_dir / 'firmware/retrosoc-cc')
