package mqclient

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"mqbridge/internal/support/secret"
	"mqbridge/internal/support/tlsconfig"
)

const defaultPort = "1414"

// Settings say which queue manager to reach, and how.
type Settings struct {
	// Addrs are host:port, tried in order.
	Addrs []string
	// QMgr may be blank, or start with "*", for whichever answers.
	QMgr, Channel string
	User          string
	Password      secret.Value
	// PasswordFile is read at each Dial, so a new password needs no restart.
	PasswordFile string
	// Compatibility sends the user and password in the old fields of 12 characters, not in an MQCSP.
	Compatibility bool
	// Application names the program to the queue manager. The default is "mqbridge".
	Application string

	TLS tlsconfig.Settings
	// CipherSuite is a Java or IBM MQ name, and PeerName a pattern for the subject
	// of the server's certificate. Either turns TLS on.
	CipherSuite, PeerName string

	// Heartbeat is how long the server may be silent before it is asked for a sign
	// of life. The default is the channel's HBINT.
	Heartbeat time.Duration
	// Trace, if set, hears of each step of Dial that has succeeded: "connect", "TLS",
	// "negotiation", "login" and "inquiry". It is told no secret.
	Trace func(step, detail string)
}

// Remote is Settings as they are written in a file or in flags.
type Remote struct {
	// ConnName is "host(port),host(port)".
	ConnName      string             `yaml:"connName"`
	QMgr          string             `yaml:"qmgr"`
	Channel       string             `yaml:"channel"`
	User          string             `yaml:"user"`
	Password      secret.Value       `yaml:"password"`
	PasswordFile  string             `yaml:"passwordFile"`
	Compatibility bool               `yaml:"compatibility"`
	TLS           tlsconfig.Settings `yaml:"tls"`
	CipherSuite   string             `yaml:"cipherSuite"`
	PeerName      string             `yaml:"peerName"`
	Heartbeat     time.Duration      `yaml:"heartbeat"`
}

// Settings checks r, and reads the files that it names.
func (r Remote) Settings() (Settings, error) {
	addrs, err := ParseConnName(r.ConnName)
	if err != nil {
		return Settings{}, err
	}
	s := Settings{
		Addrs: addrs, QMgr: strings.TrimSpace(r.QMgr), Channel: strings.TrimSpace(r.Channel),
		User: r.User, Password: r.Password, PasswordFile: r.PasswordFile, Compatibility: r.Compatibility,
		TLS: r.TLS, CipherSuite: r.CipherSuite, PeerName: r.PeerName, Heartbeat: r.Heartbeat,
	}
	return s, s.Check()
}

// Check finds what Dial would refuse before it reached the network.
func (s Settings) Check() error {
	_, err := s.plan()
	return err
}

// plan is Settings that have been checked, with their files read.
type plan struct {
	Settings
	password string
	security *security
}

// The most characters of credentials, in an MQCSP and without one.
const maxUser, maxPassword, maxCompatible = 1024, 256, 12

func (s Settings) plan() (p plan, err error) {
	p.Settings = s
	if p.password, err = (secret.Setting{Name: "password", Value: s.Password, File: s.PasswordFile}).Read(); err != nil {
		return p, err
	}
	switch {
	case len(s.Addrs) == 0:
		return p, errNoConnName
	case s.Channel == "":
		return p, errors.New("the channel is missing; name one of the queue manager's SVRCONN channels")
	case !isName(s.Channel, 20):
		return p, fmt.Errorf("%q is not a channel's name, which has up to 20 %s", s.Channel, nameCharacters)
	case !isName(strings.TrimPrefix(s.QMgr, "*"), 48):
		return p, fmt.Errorf("%q is not a queue manager's name, which has up to 48 %s", s.QMgr, nameCharacters)
	case p.password != "" && s.User == "":
		return p, errors.New("there is a password and no user; give both")
	case s.Compatibility && (len(p.password) > maxCompatible || p.password != "" && len(s.User) > maxCompatible):
		return p, fmt.Errorf("compatibility mode takes a user and password of up to %d characters; turn it off to send longer ones", maxCompatible)
	case len(s.User) > maxUser || len(p.password) > maxPassword:
		return p, fmt.Errorf("a user may have up to %d characters, and a password %d", maxUser, maxPassword)
	case s.Heartbeat < 0 || s.Heartbeat > maxHeartbeat:
		return p, fmt.Errorf("the heartbeat of %v is out of range; give one such as 30s", s.Heartbeat)
	}
	p.security, err = s.security()
	return p, err
}

const nameCharacters = "letters, digits and . _ / %"

var namePattern = regexp.MustCompile(`^[A-Za-z0-9._/%]*$`)

func isName(text string, most int) bool { return len(text) <= most && namePattern.MatchString(text) }

var errNoConnName = errors.New("the connection name is missing; write host(port), such as mq1(1414)")

// ParseConnName turns "host(port),host(port)" into addresses. A port may be left
// out for 1414, or written as in host:port.
func ParseConnName(list string) (addrs []string, err error) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		host, port, bracketed := strings.Cut(name, "(")
		closed := true
		if bracketed {
			port, closed = strings.CutSuffix(port, ")")
		} else if h, p, err := net.SplitHostPort(name); err == nil {
			host, port = h, p
		}
		host, port = strings.Trim(strings.TrimSpace(host), "[]"), cmp.Or(strings.TrimSpace(port), defaultPort)
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || !closed || host == "" || strings.ContainsAny(host, " \t)/@") {
			return nil, fmt.Errorf("%q is not a connection name; write host(port), such as mq1(1414), with commas between several", name)
		}
		addrs = append(addrs, net.JoinHostPort(host, port))
	}
	if len(addrs) == 0 {
		return nil, errNoConnName
	}
	return addrs, nil
}
