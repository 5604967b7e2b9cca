package testenv

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	minimumJava    = 17
	classPathGoal  = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
	resolveTimeout = 8 * time.Minute
)

var javaVersion = regexp.MustCompile(`version "(\d+)`)

// FindJava returns ErrUnavailable unless `java` runs and is recent enough.
func FindJava(ctx context.Context) error {
	if err := findTool("java"); err != nil {
		return err
	}
	out, err := exec.CommandContext(ctx, "java", "-version").CombinedOutput()
	if match := javaVersion.FindSubmatch(out); err == nil && match != nil {
		if major, _ := strconv.Atoi(string(match[1])); major >= minimumJava {
			return nil
		}
	}
	return fmt.Errorf("a Java of version %d or later is %w: `java -version` says %q", minimumJava, ErrUnavailable, out)
}

// ClassPath returns the class path of the artifacts ("group:artifact:version")
// and all that they depend on. Maven resolves it on first use; later calls need
// neither Maven nor a network. It returns ErrUnavailable if the jars cannot be had.
func ClassPath(ctx context.Context, artifacts ...string) (string, error) {
	pom, err := pomFor(artifacts)
	if err != nil {
		return "", err
	}
	// One lock for all class paths: Maven's local repository is not safe for
	// concurrent writers either.
	lock, err := openCacheFile("maven.lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Name(), err)
	}

	cache, err := openCacheFile(fmt.Sprintf("classpath-%.8x", sha256.Sum256([]byte(pom))))
	if err != nil {
		return "", err
	}
	defer cache.Close()
	cached, err := io.ReadAll(cache)
	if err != nil {
		return "", err
	}
	if allExist(string(cached)) {
		return string(cached), nil
	}
	classPath, err := resolve(ctx, pom)
	if err != nil {
		return "", fmt.Errorf("%s is %w: %w", strings.Join(artifacts, ", "), ErrUnavailable, err)
	}
	return string(classPath), os.WriteFile(cache.Name(), classPath, 0o644)
}

func allExist(classPath string) bool {
	for _, jar := range filepath.SplitList(classPath) {
		if _, err := os.Stat(jar); err != nil {
			return false
		}
	}
	return classPath != ""
}

func pomFor(artifacts []string) (string, error) {
	var dependencies strings.Builder
	for _, artifact := range artifacts {
		parts := strings.Split(artifact, ":")
		if len(parts) != 3 {
			return "", fmt.Errorf("artifact %q is not group:artifact:version", artifact)
		}
		fmt.Fprintf(&dependencies,
			"<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>",
			parts[0], parts[1], parts[2])
	}
	return `<project><modelVersion>4.0.0</modelVersion>
<groupId>mqbridge</groupId><artifactId>testenv</artifactId><version>0</version><packaging>pom</packaging>
<dependencies>` + dependencies.String() + `</dependencies></project>`, nil
}

func resolve(ctx context.Context, pom string) ([]byte, error) {
	if err := findTool("mvn"); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "testenv-maven-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom), 0o644); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	maven := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", classPathGoal, "-Dmdep.outputFile=classpath")
	maven.Dir = dir
	if out, err := maven.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("mvn: %w\n%s", err, lastLines(string(out), 15))
	}
	return os.ReadFile(filepath.Join(dir, "classpath"))
}
