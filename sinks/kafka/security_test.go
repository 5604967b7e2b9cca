package kafka

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"mqbridge/testenv"
	testkafka "mqbridge/testenv/kafka"
)

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	testenv.Require(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r *rig) useSASL(login SASL) {
	r.settings.Brokers = []string{r.broker.SASLAddr}
	r.settings.TLS, r.settings.SASL = TLS{CAFile: r.broker.Authority.CertFile}, login
}

// printedACLs reads the ACLs out of the notes, as an administrator would.
func (r *rig) printedACLs() (lines []string) {
	for _, note := range r.settings.Notes(sinkName) {
		if flags, _, _ := strings.Cut(strings.TrimSpace(note), "  #"); strings.HasPrefix(flags, "--operation") {
			lines = append(lines, flags)
		}
	}
	return lines
}

// grant applies lines of kafka-acls.sh flags, and waits until the broker enforces them.
func (r *rig) grant(lines ...string) {
	r.t.Helper()
	admin := r.broker.Admin(r.t)
	var last *kadm.ACLBuilder
	for _, line := range lines {
		words := strings.Fields(line)
		operation, err := kmsg.ParseACLOperation(words[1])
		testenv.Require(r.t, err)
		last = kadm.NewACLs().Allow(testkafka.Principal).AllowHosts("*").Operations(operation).ResourcePatternType(kadm.ACLPatternLiteral)
		if words[2] == "--topic" {
			last.Topics(words[3])
		} else {
			last.TransactionalIDs(words[3])
		}
		if strings.HasSuffix(line, "--resource-pattern-type prefixed") {
			last.ResourcePatternType(kadm.ACLPatternPrefixed)
		}
		results, err := admin.CreateACLs(r.t.Context(), last)
		testenv.Require(r.t, err)
		testenv.Require(r.t, results[0].Err)
	}
	testenv.Eventually(r.t, "the ACLs", func() error {
		results, err := admin.DescribeACLs(r.t.Context(), last)
		if err == nil && len(results[0].Described) == 0 {
			err = errors.New("not yet")
		}
		return err
	})
}

// identityProvider grants tokens for client credentials, and echoes wrong ones.
func identityProvider(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		id, password, _ := req.BasicAuth()
		if id != "client" || password != testkafka.Password || req.FormValue("scope") != "kafka" {
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, password+req.FormValue("client_secret"))
			return
		}
		_, _ = fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, testkafka.UnsecuredToken(testkafka.User))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func eachLogin(t *testing.T, r *rig) {
	const user, password = testkafka.User, testkafka.Password
	token := testkafka.UnsecuredToken(user)
	r.grant(r.printedACLs()...)
	var want []string
	send := func(body string) {
		r.open(nil)
		r.deliver(body)
		want = append(want, body)
	}
	for name, login := range map[string]SASL{
		"plain":       {Mechanism: "plain", Username: user, Password: password},
		"scram 256":   {Mechanism: "SCRAM-SHA-256", Username: user, PasswordFile: writeFile(t, password+"\r\n")},
		"scram 512":   {Mechanism: "SCRAM-SHA-512", Username: user, Password: password},
		"token":       {Mechanism: "OAUTHBEARER", Token: Secret(token), Extensions: map[string]string{"logicalCluster": "a"}},
		"token file":  {Mechanism: "OAUTHBEARER", TokenFile: writeFile(t, token+"\n")},
		"credentials": {Mechanism: "OAUTHBEARER", TokenURL: identityProvider(t), ClientID: "client", ClientSecret: password, Scopes: []string{"kafka"}},
	} {
		r.useSASL(login)
		send(name)
	}
	r.useSASL(SASL{})
	r.settings.Brokers = []string{r.broker.MutualTLSAddr}
	r.settings.TLS.CertFile, r.settings.TLS.KeyFile = r.broker.ClientCert.CertFile, r.broker.ClientCert.KeyFile
	send("mutual TLS")
	r.wantTopic(want...)
}

func failedLoginsNameTheirCause(t *testing.T, r *rig) {
	const wrong = "not-the-password"
	good := SASL{Mechanism: "PLAIN", Username: testkafka.User, Password: testkafka.Password}
	for name, c := range map[string]struct {
		spoil func(*Settings)
		want  string
	}{
		"wrong password":    {func(s *Settings) { s.SASL.Password = wrong }, "check the credentials"},
		"unknown authority": {func(s *Settings) { s.TLS = TLS{Enabled: true} }, "check tls.caFile"},
		"wrong server name": {func(s *Settings) { s.TLS.ServerName = "other.test" }, "tls.serverName"},
		"no TLS":            {func(s *Settings) { s.TLS = TLS{} }, "plaintext connection speaking to a tls endpoint"},
		"no SASL":           {func(s *Settings) { s.SASL = SASL{} }, "tls and sasl match"},
		"TLS to plain port": {func(s *Settings) { s.Brokers = []string{r.broker.Addr} }, "tls and sasl match"},
		"no certificate":    {func(s *Settings) { s.Brokers, s.SASL = []string{r.broker.MutualTLSAddr}, SASL{} }, "tls and sasl match"},
		"wrong client secret": {func(s *Settings) {
			s.SASL = SASL{Mechanism: "OAUTHBEARER", TokenURL: identityProvider(t), ClientID: "client", ClientSecret: wrong}
		}, "invalid_client"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, r.broker)
			r.useSASL(good)
			c.spoil(&r.settings)
			_, err := r.tryOpen(nil)
			wantOutage(t, err, c.want)
			if strings.Contains(err.Error(), wrong) {
				t.Errorf("the error shows the secret: %v", err)
			}
		})
	}
}

func printedACLsAreEnoughAndEachIsNeeded(t *testing.T, shared *rig) {
	for _, delivery := range []string{exactlyOnce, atLeastOnce} {
		shared.settings.Delivery = delivery
		for i := range shared.printedACLs() {
			r := newRig(t, shared.broker)
			r.settings.Delivery = delivery
			r.useSASL(SASL{Mechanism: "PLAIN", Username: testkafka.User, Password: testkafka.Password})
			lines := r.printedACLs()
			r.grant(slices.Delete(slices.Clone(lines), i, i+1)...)
			t.Log("without", lines[i])
			_, err := r.tryOpen(nil)
			if err == nil {
				err = r.tryDeliver(r.batch("denied"))
			}
			wantOutage(t, err, "grant the ACLs")

			r.grant(lines[i])
			r.open(nil)
			r.deliver("allowed")
			r.wantTopic("allowed")
			r.close()
		}
	}
}
