package cli

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mqbridge/config"
	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/server"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/support/plaintext"
)

// welcome prints commands that work as they stand in another terminal, in the
// same folder and with none of this one's variables. Credentials are the exception.
func welcome(w io.Writer, bridge string, settings *config.Settings, info server.Info) {
	url := settings.TLS.HTTP.Scheme() + "://" + fromHere(*info.HTTPAddr).String()
	client := findServer(settings, info) + bridge

	var text strings.Builder
	r := info.Replication
	standby := r != nil && r.Role == apiclient.RoleStandby
	switch {
	case standby && r.Leader != "":
		fmt.Fprintf(&text, "\nInstance %s of queue manager %s is standing by at %s\nInstance %s leads. This one takes over by itself if that one stops.\n", r.Instance, info.QMgr, url, printable(r.Leader))
	case standby:
		fmt.Fprintf(&text, "\nInstance %s of queue manager %s is standing by at %s\nIt knows of no leader, and keeps trying to take over.\n", r.Instance, info.QMgr, url)
	default:
		fmt.Fprintf(&text, "\nQueue manager %s is ready at %s\n", info.QMgr, url)
	}
	if r != nil && r.Trouble != "" {
		fmt.Fprintf(&text, "Its trouble: %s\n", printable(r.Trouble))
	}
	if r != nil && !standby {
		fmt.Fprintf(&text, "This instance, %s, leads. Others with the same BRIDGE_QMGR and BRIDGE_NATS_URL stand by.\n", r.Instance)
	}
	if info.MQAddr != nil && standby {
		addr := fromHere(*info.MQAddr)
		fmt.Fprintf(&text, "Add %s(%d) to the connection name list of MQ and JMS clients. It is closed until this instance leads.\n", addr.IP, addr.Port)
	} else if info.MQAddr != nil {
		addr, channel := fromHere(*info.MQAddr), "a SVRCONN channel"
		if info.Channel != "" {
			channel = "channel " + info.Channel
		}
		if info.ClientsNeedTLS {
			channel += ", with TLS"
		}
		fmt.Fprintf(&text, "MQ and JMS clients connect to %s(%d), on %s.\n", addr.IP, addr.Port, channel)
	}
	if info.ConnectAddr != nil && !standby {
		fmt.Fprintf(&text, "Kafka Connect's API is at %s://%s/connectors\n", settings.TLS.HTTP.Scheme(), fromHere(*info.ConnectAddr))
	}
	if len(info.Connectors) > 0 && !standby {
		fmt.Fprintf(&text, "Connectors: %s\n", printable(strings.Join(info.Connectors, ", ")))
	}
	if user, ok := firstUser(settings); ok {
		fmt.Fprintf(&text, "The commands below need BRIDGE_%s_PASSWORD, or its _FILE form, set as it is here.\n", strings.ToUpper(user))
	} else if info.Passwords {
		fmt.Fprintf(&text, "The commands below need BRIDGE_USER and BRIDGE_PASSWORD.\n")
	}
	if settings.TLS.HTTP == config.HTTPTLSMutual {
		fmt.Fprintf(&text, "Set BRIDGE_CERT and BRIDGE_KEY to a client certificate and its key.\n")
	}
	if e := info.Example; e != nil {
		dir, err := filepath.Abs(e.ArchiveDir)
		if err != nil {
			dir = e.ArchiveDir
		}
		fmt.Fprintf(&text, "\nIn another terminal, in this folder, put a persistent message and see its copy in the archive:\n\n")
		fmt.Fprintf(&text, "  echo 'hello' | %s put %s\n", client, shellWord(e.Queue))
		fmt.Fprintf(&text, "  %s archive cat %s\n", bridge, shellWord(dir))
		fmt.Fprintf(&text, "\nThen get the original, and look at the queues and sinks:\n\n  %s get %s --count 1\n", client, shellWord(e.Queue))
	} else if standby {
		fmt.Fprintf(&text, "\nLook at its role and its lag:\n\n")
	} else {
		fmt.Fprintf(&text, "\nLook at its queues and sinks:\n\n")
	}
	fmt.Fprintf(&text, "  %s status\n\n", client)
	_, _ = io.WriteString(w, text.String()) // in one piece, between log lines
}

// findServer returns the variables that lead a command to this server, to be typed in front of it.
func findServer(settings *config.Settings, info server.Info) string {
	addr := fromHere(*info.HTTPAddr).String()
	switch {
	case settings.TLS.HTTP != config.HTTPTLSOff:
		return "BRIDGE_HTTP_ADDR=" + shellWord(addr) + " BRIDGE_TLS_CERT=" + shellWord(settings.TLS.CertFile) + " "
	case addr == "127.0.0.1:9080":
		return ""
	case info.HTTPAddr.IP.IsLoopback() || info.HTTPAddr.IP.IsUnspecified():
		return "BRIDGE_URL=" + shellWord("http://"+addr) + " "
	}
	return "BRIDGE_URL=" + shellWord("http://"+addr) + " " + plaintext.Setting + "=" + string(plaintext.HTTP) + " "
}

// fromHere returns the address at which this machine reaches a listener.
func fromHere(addr net.TCPAddr) *net.TCPAddr {
	if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	return &addr
}

func firstUser(settings *config.Settings) (user string, ok bool) {
	if settings.AdminPassword != "" {
		return auth.Admin, true
	}
	return auth.App, settings.AppPassword != ""
}

// goRunPath matches where `go run` keeps a program: a temporary folder, or the build cache.
var goRunPath = regexp.MustCompile(`/go-build\d+/b\d+/exe/[^/]+$|/[0-9a-f]{2}/[0-9a-f]{64}-d/[^/]+$`)

// invocation is what to type to run this program again.
func invocation() string {
	if _, err := os.Stat("cmd/bridge/main.go"); err == nil && goRunPath.MatchString(filepath.ToSlash(os.Args[0])) {
		return "go run ./cmd/bridge"
	}
	return shellWord(os.Args[0])
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:@%+-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
