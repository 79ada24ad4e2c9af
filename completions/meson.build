datadir = get_option('datadir')

install_data('fcvm.bash', rename: 'fcvm', install_dir: datadir / 'bash-completion/completions')
install_data('_fcvm', install_dir: datadir / get_option('zsh_completion_dir'))
install_data('fcvm.fish', install_dir: datadir / 'fish/vendor_completions.d')
