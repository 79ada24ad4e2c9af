# Completion of fcvm for fish. The candidates come from `fcvm __complete`.

function __fcvm_complete
    set -l words (commandline -opc)
    set -l token (commandline -ct)
    set -l current (string unescape -- "$token")
    set -l answer (command fcvm __complete $words[2..] "$current")
    string join \n -- $answer[2..]

    # fish completes paths for a command that it does not know, after an option's "=" too.
    switch "$answer[1]"
        case 'files*'
            complete -C "__fcvm_paths $token"
        case 'directories*'
            complete -C "__fcvm_paths $token" | string match -- '*/'
    end
end

complete -c fcvm -f -a '(__fcvm_complete)'
