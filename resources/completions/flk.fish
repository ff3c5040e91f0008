# Completion for flk. In ~/.config/fish/config.fish: flk completion fish | source
function __flk_complete
    set -l found (flk complete -- (commandline --current-process --cut-at-cursor | string collect) 2>/dev/null)
    switch "$found"
        case :files
            __fish_complete_path (commandline --current-token)
        case :folders
            __fish_complete_directories (commandline --current-token)
        case '*'
            string join \n -- $found
    end
end
complete --command flk --no-files --arguments '(__flk_complete)'
