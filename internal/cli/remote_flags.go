package cli

import (
	"cmp"
	"errors"
	"os"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/internal/support/plaintext"
	"mqbridge/internal/support/secret"
	"mqbridge/internal/support/tlsconfig"
)

// remoteFlags name another queue manager. No flag takes the password itself,
// since a command line shows in the process list.
type remoteFlags struct {
	ConnName      string `group:"Another queue manager" placeholder:"HOST(PORT),..." help:"Its addresses, tried in order."`
	Channel       string `group:"Another queue manager" placeholder:"NAME" help:"Its server-connection channel."`
	QMgr          string `group:"Another queue manager" name:"qmgr" placeholder:"NAME" help:"Its name; whichever answers by default."`
	User          string `group:"Another queue manager" placeholder:"NAME" help:"Who to log in as, with the password in BRIDGE_REMOTE_PASSWORD or in a file."`
	PasswordFile  string `group:"Another queue manager" placeholder:"FILE" help:"The file that holds the password; BRIDGE_REMOTE_PASSWORD_FILE by default."`
	Compatibility bool   `group:"Another queue manager" help:"Log in with the old 12-character fields, and not with an MQCSP."`

	TLS           bool   `group:"Another queue manager" name:"tls" help:"Use TLS with the system's authorities. Each flag below implies TLS."`
	TLSCA         string `group:"Another queue manager" name:"tls-ca" placeholder:"FILE" help:"The authorities to trust, as PEM."`
	TLSCert       string `group:"Another queue manager" name:"tls-cert" placeholder:"FILE" help:"The client's certificate, as PEM."`
	TLSKey        string `group:"Another queue manager" name:"tls-key" placeholder:"FILE" help:"The client's key, as PEM."`
	TLSServerName string `group:"Another queue manager" name:"tls-server-name" placeholder:"NAME" help:"The name in the server's certificate, if it is not the host."`
	CipherSuite   string `group:"Another queue manager" placeholder:"NAME" help:"The channel's SSLCIPH, or Java's name for it."`
	PeerName      string `group:"Another queue manager" placeholder:"DN" help:"A pattern that the subject of the server's certificate must match."`
}

// given reports whether any of the flags was used.
func (f remoteFlags) given() bool { return f != remoteFlags{} }

// settings checks the flags, and adds the password from the environment.
func (f remoteFlags) settings() (mqclient.Settings, error) {
	if f.ConnName == "" || f.Channel == "" {
		return mqclient.Settings{}, errors.New("name the queue manager with both --conn-name and --channel, as in --conn-name 'mq1(1414)' --channel APP.SVRCONN")
	}
	remote := mqclient.Remote{
		ConnName: f.ConnName, QMgr: f.QMgr, Channel: f.Channel, User: f.User, Compatibility: f.Compatibility,
		CipherSuite: f.CipherSuite, PeerName: f.PeerName,
		TLS: tlsconfig.Settings{Enabled: f.TLS, CAFile: f.TLSCA, CertFile: f.TLSCert, KeyFile: f.TLSKey, ServerName: f.TLSServerName},
	}
	if f.PasswordFile == "" {
		remote.Password = secret.Value(os.Getenv("BRIDGE_REMOTE_PASSWORD"))
	}
	remote.PasswordFile = cmp.Or(f.PasswordFile, os.Getenv("BRIDGE_REMOTE_PASSWORD_FILE"))
	if f.User == "" && (remote.Password != "" || remote.PasswordFile != "") {
		return mqclient.Settings{}, errors.New("there is a password but no user; add --user, or leave out --password-file and unset BRIDGE_REMOTE_PASSWORD and BRIDGE_REMOTE_PASSWORD_FILE")
	}
	settings, err := remote.Settings()
	if err != nil {
		return settings, err
	}
	allowed, err := plaintext.Parse(os.Getenv(plaintext.Setting))
	if err != nil {
		return settings, err
	}
	return settings, allowed.CheckSend(plaintext.Remote, "add --tls or --tls-ca", settings.PlaintextPasswordAddrs()...)
}

func (f remoteFlags) usesTLS() bool {
	return f.TLS || cmp.Or(f.TLSCA, f.TLSCert, f.TLSKey, f.TLSServerName, f.CipherSuite, f.PeerName) != ""
}
