// Package ibmclient runs Java programs built on IBM's MQ clients against the
// real bridge binary.
//
// A suite is a folder of Java classes that extend harness/Scenario.java. It is
// written against jakarta.jms, and compiled for each client. Every public
// method is a scenario, and one JVM runs many of them, one after another.
package ibmclient

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mqbridge/testenv"
)

//go:embed harness/*.java java11/*.java
var harness embed.FS

// Client is a release of IBM's Java client.
type Client struct {
	// Name is "oldest" or "newest".
	Name string
	// Artifact is the Maven coordinate.
	Artifact string
	// CipherSuite is what the client offers unless the Target names another.
	CipherSuite string

	imports *strings.Replacer
	// needsJava11TLS says that the client's TLS calls a method that Java 17 has withdrawn.
	needsJava11TLS bool
}

// The clients at either end of what Maven serves.
var (
	Oldest = Client{
		Name:        "oldest",
		Artifact:    "com.ibm.mq:com.ibm.mq.allclient:9.0.4.0",
		CipherSuite: "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
		imports: strings.NewReplacer(
			"com.ibm.mq.jakarta.", "com.ibm.mq.",
			"com.ibm.msg.client.jakarta.", "com.ibm.msg.client.",
			"jakarta.jms.", "javax.jms."),
		needsJava11TLS: true,
	}
	Newest = Client{
		Name:        "newest",
		Artifact:    "com.ibm.mq:com.ibm.mq.jakarta.client:10.0.1.0",
		CipherSuite: "TLS_AES_128_GCM_SHA256",
		imports:     strings.NewReplacer(),
	}
)

// Program is the harness and a suite, compiled for one client.
type Program struct {
	client    Client
	classPath string
	// classes are the suite's, without the harness's.
	classes []string
}

// Compile builds the harness and the Java files in dir, with any further Maven
// artifacts on the class path. The classes are cached by content. Without a JDK
// or the jars it ends the test as testenv.Require does.
func (c Client) Compile(t testing.TB, dir string, artifacts ...string) *Program {
	t.Helper()
	testenv.Require(t, testenv.FindJava(t.Context()))
	testenv.RequireTools(t, "javac")
	jars, err := testenv.ClassPath(t.Context(), append([]string{c.Artifact}, artifacts...)...)
	testenv.Require(t, err)

	p := &Program{client: c}
	sources := c.read(t, os.DirFS(dir), "*.java")
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		p.classes = append(p.classes, strings.TrimSuffix(name, ".java"))
	}
	maps.Copy(sources, c.read(t, harness, "harness/*.java"))
	p.classPath = compile(t, sources, "--release", "17", "-cp", jars) + string(filepath.ListSeparator) + jars
	return p
}

// read returns the matching sources by file name, with this client's imports.
func (c Client) read(t testing.TB, folder fs.FS, pattern string) map[string]string {
	t.Helper()
	paths, err := fs.Glob(folder, pattern)
	testenv.Require(t, err)
	sources := map[string]string{}
	for _, path := range paths {
		text, err := fs.ReadFile(folder, path)
		testenv.Require(t, err)
		sources[filepath.Base(path)] = c.imports.Replace(string(text))
	}
	return sources
}

// compile returns the folder that holds the classes. It appears by a rename,
// so that concurrent test processes never see half of one.
func compile(t testing.TB, sources map[string]string, flags ...string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	testenv.Require(t, err)
	cache = filepath.Join(cache, "mqbridge-testenv")
	classes := filepath.Join(cache, fmt.Sprintf("classes-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", flags, sources))))
	if _, err := os.Stat(classes); err == nil {
		return classes
	}
	draft, err := os.MkdirTemp(cache, "javac-")
	testenv.Require(t, err)
	defer os.RemoveAll(draft)

	javac := exec.CommandContext(t.Context(), "javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-parameters", "-proc:none", "-d", ".")
	javac.Args = append(javac.Args, flags...)
	javac.Dir = draft
	for name, text := range sources {
		testenv.Require(t, os.WriteFile(filepath.Join(draft, name), []byte(text), 0o644))
		javac.Args = append(javac.Args, name)
	}
	if out, err := javac.CombinedOutput(); err != nil {
		t.Fatalf("javac: %v\n%s", err, out)
	}
	if err := os.Rename(draft, classes); !os.IsExist(err) {
		testenv.Require(t, err)
	}
	return classes
}
