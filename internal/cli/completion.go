package cli

import "io"

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// completionScripts have the shell run bridge with the line so far in COMP_LINE,
// so they never go out of date. Where bridge offers nothing, the shell offers files.
var completionScripts = map[string]string{
	"bash": "complete -o default -C bridge bridge\n",
	"zsh": `#compdef bridge
_bridge() {
  local -a offers
  offers=(${(f)"$(COMP_LINE="${words[1,CURRENT-1]} $PREFIX" bridge)"})
  compset -P '-*='
  compadd -a offers || _files
}
if [[ $funcstack[1] == _bridge ]]; then _bridge; else compdef _bridge bridge; fi
`,
	"fish": `function __bridge_offers
    set -l option (string match -r -- '^-.*=' (commandline -ct)); or set option ''
    set -l offers (COMP_LINE=(commandline -cp | string join ' ') bridge)
    set -q offers[1]; and printf '%s\n' $option$offers; or __fish_complete_path (commandline -ct)
end
complete -c bridge -f -a '(__bridge_offers)'
`,
}

func (c *completionCmd) Run(g *globals) error {
	_, err := io.WriteString(g.stdout, completionScripts[c.Shell])
	return err
}
