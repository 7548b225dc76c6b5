# SPDX-License-Identifier: MIT

tools_sources += files(
  'backends.c',
  'commands/cmd-check.c',
  'commands/cmd-compile.c',
  'commands/cmd-inspect.c',
  'commands/cmd-regcmd.c',
  'commands/cmd-replay.c',
  'commands/cmd-run.c',
  'compare/comparison.c',
  'compare/layer-outputs.c',
  'compare/mismatch.c',
  'compare/saved-tensors.c',
  'help.c',
  'model.c',
  'options.c',
  'package-report.c',
  'profile/charts.c',
  'profile/html.c',
  'profile/profile.c',
  'regcmd/print-program.c',
  'run/batches.c',
  'run/predictions.c',
  'run/progress.c',
  'run/run-files.c',
  'run/summary.c',
  'run/thread-pool.c',
)

install_man(configure_file(input: 'rsnpu.1.in', output: 'rsnpu.1',
                           configuration: {'VERSION': meson.project_version()}))
install_data('rsnpu.bash', rename: 'rsnpu',
             install_dir: get_option('datadir') / 'bash-completion/completions')
