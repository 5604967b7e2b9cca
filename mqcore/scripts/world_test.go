package scripts

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/logs"
)

const administrator = "admin"

// world is one script's queue manager, and all that the script has named.
type world struct {
	*testscript.TestScript
	newSite func(logs.Options) logs.Site
	seed    uint64
	site    logs.Site
	elapsed atomic.Int64
	log     logLines
	denied  denials
	results map[string]fields

	manager *mqcore.Manager
	// observer looks at queues and definitions, apart from any user's unit of work.
	observer *mqcore.Conn
	user     string
	conns    map[string]*mqcore.Conn
	handles  map[string]handle
}

func (w *world) now() time.Time {
	return time.Date(2026, 12, 25, 9, 30, 0, 0, time.UTC).Add(time.Duration(w.elapsed.Load()))
}

func (w *world) create() error {
	w.site = w.newSite(logs.Options{SegmentBytes: 128 << 10, Seed: w.seed, Logger: w.logger()})
	w.results = map[string]fields{}
	return w.start()
}

func (w *world) end() error {
	defer w.site.Close()
	return w.manager.Close()
}

func (w *world) logger() *slog.Logger { return slog.New(slog.NewTextHandler(&w.log, nil)) }

func (w *world) start() error {
	log, err := w.site.Open()
	if err != nil {
		return err
	}
	manager, err := mqcore.OpenLog(log, mqcore.Options{Name: "QM1", Logger: w.logger(), Now: w.now, Authorizer: &w.denied})
	if err != nil {
		return err
	}
	w.manager, w.user = manager, administrator
	w.conns, w.handles = map[string]*mqcore.Conn{}, map[string]handle{}
	w.observer, err = manager.Connect(mqcore.Identity{User: "observer", Privileged: true})
	return errors.Join(err, w.connect(administrator))
}

func (w *world) conn() *mqcore.Conn { return w.conns[w.user] }

func (w *world) connect(user string) error {
	if w.conns[user] == nil {
		conn, err := w.manager.Connect(mqcore.Identity{
			User: user, Application: "script", ApplType: message.ApplTypeUnix, Privileged: user == administrator,
		})
		if err != nil {
			return err
		}
		w.conns[user] = conn
	}
	w.user = user
	return nil
}

func connect(w *world, l *line) (fields, error) { return nil, w.connect(l.next()) }

func disconnect(w *world, _ *line) (fields, error) {
	err := w.conn().Close()
	delete(w.conns, w.user)
	return nil, errors.Join(err, w.connect(administrator))
}

func commit(w *world, _ *line) (fields, error)  { return nil, w.conn().Commit() }
func backout(w *world, _ *line) (fields, error) { return nil, w.conn().Backout() }

func advance(w *world, l *line) (fields, error) {
	span, err := time.ParseDuration(l.next())
	w.elapsed.Add(int64(span))
	return nil, err
}

func reset(w *world, _ *line) (fields, error) {
	return nil, errors.Join(w.end(), w.create())
}

func restart(w *world, _ *line) (fields, error) {
	return nil, w.keepingDefinitions(func() error { return errors.Join(w.manager.Close(), w.start()) })
}

func crash(w *world, _ *line) (fields, error) {
	return nil, w.keepingDefinitions(func() error { return w.cutPower(0) })
}

func (w *world) cutPower(seed uint64) error {
	if err := w.site.PowerCut(seed); err != nil {
		return err
	}
	_ = w.manager.Close() // It only ends the goroutines: its disk is gone.
	return w.start()
}

// keepingDefinitions checks that exactly the permanent objects outlive a restart.
func (w *world) keepingDefinitions(restart func() error) error {
	want := w.definitions()
	maps.DeleteFunc(want, func(_ string, o mqcore.Object) bool {
		return o.Type == mqcore.LocalQueue && o.Attributes["DEFTYPE"] == "TEMPDYN" ||
			strings.HasPrefix(o.Name, "SYSTEM.MANAGED.NDURABLE.") ||
			o.Type == mqcore.Subscription && o.Attributes["DURABLE"] == "NO"
	})
	if err := restart(); err != nil {
		return err
	}
	return want.differences(w.definitions())
}

// interrupt makes persistent puts, halting the first at its first step towards storage,
// the next at its second, and so on until one gets through.
func interrupt(w *world, l *line) (fields, error) {
	source, stream := l.next(), l.next()
	for seed := range uint64(8) {
		for step, halted := 1, true; halted; step++ {
			msg := message.NewText(fmt.Sprintf("seed %d, step %d", seed, step))
			msg.Persistence = message.Persistent
			w.site.HaltAt(step)
			acknowledged := w.conn().Put(source, msg, mqcore.PutOptions{}) == nil
			halted = w.site.Halted()
			w.Check(w.cutPower(seed))
			originals, copies := w.bodies(source), w.bodies(stream)
			if !slices.Equal(originals, copies) || acknowledged && !slices.Contains(originals, string(msg.Body)) {
				w.Fatalf("after %s (acknowledged: %t) the originals are %q and the copies %q", msg.Body, acknowledged, originals, copies)
			}
		}
	}
	return fields{"Kept": strconv.Itoa(len(w.bodies(source)))}, nil
}

// definitions are objects by type and name.
type definitions map[string]mqcore.Object

func (w *world) definitions() definitions {
	all := definitions{}
	for _, kind := range []mqcore.ObjectType{
		mqcore.QMgr, mqcore.LocalQueue, mqcore.AliasQueue, mqcore.RemoteQueue, mqcore.ModelQueue, mqcore.Topic, mqcore.Subscription,
	} {
		objects, err := w.observer.Objects(kind)
		w.Check(err)
		for _, o := range objects {
			// A performance event flips these switches, even when a failed put raises it.
			delete(o.Attributes, "QDPHIEV")
			delete(o.Attributes, "QDPLOEV")
			delete(o.Attributes, "QDPMAXEV")
			all[kind+"("+o.Name+")"] = o
		}
	}
	return all
}

func (before definitions) differences(after definitions) error {
	var faults []error
	for name, old := range before {
		if current, exists := after[name]; !exists {
			faults = append(faults, fmt.Errorf("%s has gone", name))
		} else if changes := fields(old.Attributes).differences(current.Attributes); len(changes) > 0 {
			faults = append(faults, fmt.Errorf("%s has changed: %s", name, changes))
		}
	}
	for name := range after {
		if _, existed := before[name]; !existed {
			faults = append(faults, fmt.Errorf("%s has appeared", name))
		}
	}
	return errors.Join(faults...)
}

type denial struct {
	user, object string
	access       mqcore.Access
}

type denials struct{ sync.Map }

func (d *denials) Allows(user string, access mqcore.Access, _ mqcore.ObjectType, name string) bool {
	_, denied := d.Load(denial{user, name, access})
	return !denied
}

var accesses = map[string]mqcore.Access{
	"connect": mqcore.AccessConnect, "put": mqcore.AccessPut, "get": mqcore.AccessGet, "browse": mqcore.AccessBrowse,
	"change": mqcore.AccessChange, "publish": mqcore.AccessPublish, "subscribe": mqcore.AccessSubscribe,
	"inquire": mqcore.AccessInquire, "display": mqcore.AccessDisplay, "setcontext": mqcore.AccessSetContext,
}

func deny(w *world, l *line) (fields, error) {
	user, word, object := l.next(), l.next(), l.next()
	access, known := accesses[word]
	if !known {
		w.Fatalf("there is no access %q", word)
	}
	w.denied.Store(denial{user, object, access}, true)
	return nil, nil
}

type logLines struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logLines) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func logged(w *world, l *line) (fields, error) {
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	return fields{"Count": strconv.Itoa(strings.Count(w.log.text.String(), l.next()))}, nil
}
