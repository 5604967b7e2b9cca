package ibmclient

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"mqbridge/testenv"
)

// Settings for looking into a failure.
const (
	// flagsVariable holds further JVM flags, with spaces between.
	flagsVariable = "TESTENV_JAVA_FLAGS"
	// proxyVariable is a host:port to which the client connects in place of the server.
	proxyVariable = "TESTENV_MQ_PROXY"
	// listenVariable is a host:port on which the server listens, for that proxy to reach.
	listenVariable = "TESTENV_MQ_LISTEN"
	// limitVariable is a duration that replaces every scenario's time limit.
	limitVariable = "TESTENV_MQ_LIMIT"
)

const defaultLimit = time.Minute

// Target tells a program where and how to connect. Java reads it from harness/Target.java.
type Target struct {
	Addr, QMgr, Channel string
	// User and Password are not sent if User is empty.
	User, Password string
	// CAFile switches TLS on, and holds the certificate to trust.
	CAFile string
	// CipherSuite replaces the client's, and BundleFile holds a client's key and certificate.
	CipherSuite, BundleFile string
	// URL and AdminPassword are for REST, through which scenarios define and inspect their queues.
	URL, AdminPassword string
	// Limit is how long one scenario may take. Zero means a minute.
	Limit time.Duration
	// Flags are further JVM flags.
	Flags []string
}

func (target Target) limit(t testing.TB) time.Duration {
	t.Helper()
	if text := os.Getenv(limitVariable); text != "" {
		limit, err := time.ParseDuration(text)
		testenv.Require(t, err)
		return limit
	}
	return cmp.Or(target.Limit, defaultLimit)
}

// Command returns the command that runs a main class. Its working folder, where
// the client leaves FFDC reports and mqjms.log, is removed when the test ends.
// A main class other than the harness's calls Target.installKeyStores for TLS.
func (p *Program) Command(t testing.TB, target Target, mainClass string, args ...string) *exec.Cmd {
	t.Helper()
	host, port, err := net.SplitHostPort(cmp.Or(os.Getenv(proxyVariable), target.Addr))
	testenv.Require(t, err)
	java := exec.Command("java", "-cp", p.classPath,
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8",
		// Older clients need this to take the cipher suite names of a JRE that is not IBM's.
		"-Dcom.ibm.mq.cfg.useIBMCipherMappings=false")
	for _, setting := range [][2]string{
		{"host", host}, {"port", port}, {"qmgr", target.QMgr}, {"channel", target.Channel},
		{"user", target.User}, {"password", target.Password},
		{"ca", target.CAFile}, {"bundle", target.BundleFile}, {"cipher", cmp.Or(target.CipherSuite, p.client.CipherSuite)},
		{"url", target.URL}, {"adminPassword", target.AdminPassword},
		{"client", p.client.Name}, {"limitMillis", strconv.FormatInt(target.limit(t).Milliseconds(), 10)},
	} {
		java.Args = append(java.Args, "-Dtarget."+setting[0]+"="+setting[1])
	}
	if target.CAFile != "" && p.client.needsJava11TLS {
		patch := compile(t, p.client.read(t, harness, "java11/*.java"), "--patch-module", "java.base=.")
		java.Args = append(java.Args, "--patch-module", "java.base="+patch)
	}
	java.Args = append(java.Args, target.Flags...)
	java.Args = append(java.Args, strings.Fields(os.Getenv(flagsVariable))...)
	java.Args = append(append(java.Args, mainClass), args...)
	java.Dir = t.TempDir()
	return java
}
