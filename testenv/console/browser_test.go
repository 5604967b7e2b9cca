package console

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

func TestMain(m *testing.M) { bridge.Main(m) }

// needBrowser starts a parallel test that runs Chromium.
func needBrowser(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs a browser and a server")
	}
	testenv.RequireTools(t, "chromium")
	t.Parallel()
}

// tab is a page of the console. Its test fails if the page asks another origin
// for anything, or logs an error.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string

	mu       sync.Mutex
	requests int
	faults   []string
}

// open starts a browser at the server's root. The browser logs each failed
// request as an error; those that contain one of the expected texts are let pass.
func open(t *testing.T, server *bridge.Server, expected ...string) *tab {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.NoFirstRun,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	b := &tab{t: t, ctx: ctx, origin: server.URL}
	testenv.Require(t, chromedp.Listen(ctx, func(event any) { b.observe(event, expected) }))
	t.Cleanup(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.requests == 0 || len(b.faults) > 0 {
			t.Errorf("in %d requests the page had these faults: %q", b.requests, b.faults)
		}
	})
	b.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(server.URL))
	return b
}

func (b *tab) observe(event any, expected []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests++
		if !strings.HasPrefix(e.Request.URL, b.origin+"/") {
			b.faults = append(b.faults, "a request for "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		b.faults = append(b.faults, fmt.Sprint("a call of console.", e.Type))
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" && !slices.ContainsFunc(expected, func(s string) bool { return strings.Contains(e.Entry.Text, s) }) {
			b.faults = append(b.faults, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testenv.Patience)
	defer cancel()
	testenv.Require(b.t, chromedp.Do(ctx, steps...))
}

// visit loads a bookmark.
func (b *tab) visit(fragment string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.origin+"/console/"+fragment))
}

// paste sets a field at once, which is quicker than typing.
func (b *tab) paste(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SetValue(chromedp.CSS(selector), text))
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) write(selector, keys string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// see waits until the first element that the selector matches shows all the texts.
func (b *tab) see(selector string, texts ...string) {
	b.t.Helper()
	testenv.Eventually(b.t, fmt.Sprintf("%s to show %q", selector, texts), func() error {
		shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).innerText", selector)))
		if err == nil && slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) }) {
			return fmt.Errorf("it shows %q", shown)
		}
		return err
	})
}

// count waits until the selector matches so many elements.
func (b *tab) count(selector string, want int) {
	b.t.Helper()
	testenv.Eventually(b.t, fmt.Sprintf("%d of %s", want, selector), func() error {
		got, err := chromedp.Run(b.ctx, chromedp.Evaluate[int](fmt.Sprintf("document.querySelectorAll(%q).length", selector)))
		if err == nil && got != want {
			return fmt.Errorf("there are %d", got)
		}
		return err
	})
}

// shoot saves the page, light and dark, if CONSOLE_SHOTS is set.
func (b *tab) shoot(name string) {
	b.t.Helper()
	dir := os.Getenv("CONSOLE_SHOTS")
	if dir == "" {
		return
	}
	for scheme, suffix := range map[string]string{"light": ".png", "dark": "-dark.png"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		testenv.Require(b.t, err)
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		testenv.Require(b.t, err)
		testenv.Require(b.t, os.WriteFile(filepath.Join(dir, name+suffix), image, 0o600))
	}
}
