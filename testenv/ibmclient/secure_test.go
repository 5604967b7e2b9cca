package ibmclient

import (
	_ "embed"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/certs"
)

const clerkPassword = "clerk-secret"

//go:embed secure/objects.mqsc
var secureObjects string

func serveSecurely(t *testing.T) (*Server, Target) {
	t.Helper()
	users := filepath.Join(t.TempDir(), "users")
	bridge.New(t, bridge.Options{}).Do(clerkPassword+"\n", "user", "add", "clerk", "--file", users)
	server := Serve(t, bridge.Options{MQSC: secureObjects, Env: []string{"BRIDGE_USERS=" + users}})
	target := server.TLS
	target.Flags = []string{"-Dclerk.password=" + clerkPassword}
	return server, target
}

func TestAccessRulesHoldForRealClients(t *testing.T) {
	EachClient(t, func(t *testing.T, client Client) {
		server, target := serveSecurely(t)
		client.Compile(t, "secure").Start(t, target).RunAll(t)

		log := server.Log()
		for _, refused := range []string{"ORDERS.COPY", "BARRED", "NO.CLERKS", "ENCRYPTED"} {
			if !strings.Contains(log, refused) {
				t.Errorf("the log has no refusal that names %s", refused)
			}
		}
		for _, secret := range []string{clerkPassword, "mistyped", target.Password, target.AdminPassword} {
			if strings.Contains(log, secret) {
				t.Errorf("the log holds the password %q", secret)
			}
		}
	})
}

func TestMutualTLSAdmitsOnlyTheRightCertificate(t *testing.T) {
	server := Serve(t, bridge.Options{MQSC: secureObjects})
	trusted, err := server.Authority.Issue("billing")
	testenv.Require(t, err)
	stranger, err := certs.NewAuthority(t.TempDir())
	testenv.Require(t, err)
	untrusted, err := stranger.Issue("billing")
	testenv.Require(t, err)

	EachClient(t, func(t *testing.T, client Client) {
		for _, c := range []struct{ name, bundle, accepts, refuses string }{
			{"no certificate", "", "ENCRYPTED", "MUTUAL"},
			{"trusted certificate", trusted.BundleFile, "FOR.BILLING", "FOR.PAYROLL"},
			{"another authority", untrusted.BundleFile, "", "MUTUAL"},
		} {
			t.Run(c.name, func(t *testing.T) {
				target := server.TLS
				target.BundleFile = c.bundle
				jvm := client.Compile(t, "secure").Start(t, target)
				if c.accepts != "" {
					jvm.Run(t, "certificateIsAccepted", c.accepts)
				}
				jvm.Run(t, "certificateIsRefused", c.refuses)
			})
		}
	})
}

func TestACertificateTurnsTLSOnForAChannelWithNoCipher(t *testing.T) {
	server := Serve(t, bridge.Options{Env: []string{"BRIDGE_PLAINTEXT_PASSWORDS=http"}})
	EachClient(t, func(t *testing.T, client Client) {
		client.Compile(t, "secure").Start(t, server.TLS).Run(t, "channelNeedsTls", PlainChannel)
	})
}
