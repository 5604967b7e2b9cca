package model

import (
	"fmt"
	"slices"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// step is one call, for the model and for the manager. The model goes first.
type step struct {
	// text starts with the verb.
	text   string
	expect func(*world) verdict
	do     func(*system) error
	// onlyMessages is set if the step has no business with any object.
	onlyMessages bool
}

// always is the expectation of a step that cannot fail.
func always(change func(*world)) func(*world) verdict {
	return func(w *world) verdict {
		change(w)
		return verdict{}
	}
}

func (r *run) nextStep() step {
	switch n := r.IntN(200); {
	case n < 30:
		return r.define(r.object())
	case n < 60:
		return r.alter()
	case n < 68:
		return r.delete()
	case n < 72:
		return r.clear()
	case n < 75:
		return r.subscribe()
	case n < 87:
		return r.openOrClose()
	case n < 145:
		return r.put()
	case n < 153:
		return r.publish()
	case n < 175:
		return r.get()
	case n < 186:
		return r.commit()
	case n < 191:
		return r.backout()
	case n < 197:
		return r.wait()
	case n < 198:
		return step{text: "restart", expect: always(func(w *world) { w.restart(false) }), do: (*system).restart}
	default:
		return r.cutPower()
	}
}

func (r *run) define(kind mqcore.ObjectType, name string) step {
	settings, o := r.settings(kind, name, true), mqcore.DefineOptions{Replace: !r.oneIn(4), Force: r.oneIn(2)}
	if (object{kind: kind}).isQueue() && r.oneIn(5) {
		o.Like = pick(r.dice, r.queueName(), pick(r.dice, r.world.config.names(kind)...))
		// The SYSTEM.* queues that no run touches differ in ways that the model does not know.
		if !slices.Contains(targetNames, o.Like) {
			o.Like = ""
		}
	}
	if old, exists := r.world.config[name]; exists && kind == mqcore.Subscription {
		settings[1] = "TOPICSTR=" + old.attributes["TOPICSTR"] // A subscription keeps its topic.
	}
	return step{
		text:   fmt.Sprintf("define %s(%s) %v %+v", kind, name, settings, o),
		expect: func(w *world) verdict { return w.define(kind, name, attributes(settings...), o) },
		do:     func(s *system) error { return s.admin.Define(kind, name, attributes(settings...), o) },
	}
}

func (r *run) alter() step {
	kind, name := r.object()
	settings, o := r.settings(kind, name, false), mqcore.AlterOptions{Force: r.oneIn(2)}
	return step{
		text:   fmt.Sprintf("alter %s(%s) %v %+v", kind, name, settings, o),
		expect: func(w *world) verdict { return w.alter(kind, name, attributes(settings...), o.Force) },
		do:     func(s *system) error { return s.admin.Alter(kind, name, attributes(settings...), o) },
	}
}

func (r *run) delete() step {
	kind, name := r.object()
	for name == defaultObject[kind] {
		kind, name = r.object()
	}
	o := mqcore.DeleteOptions{Purge: !r.oneIn(3)}
	return step{
		text:   fmt.Sprintf("delete %s(%s) %+v", kind, name, o),
		expect: func(w *world) verdict { return w.delete(kind, name, o.Purge) },
		do:     func(s *system) error { return s.admin.Delete(kind, name, o) },
	}
}

func (r *run) clear() step {
	name := r.queueName()
	return step{
		text:   "clear " + name,
		expect: func(w *world) verdict { return w.clear(name) },
		do:     func(s *system) error { return s.admin.Clear(name) },
	}
}

func (r *run) subscribe() step {
	name, topic, destination := pick(r.dice, "SUB.A", "SUB.B"), pick(r.dice, patterns...), pick(r.dice, localNames...)
	if r.world.config[name].kind != "" || r.world.config[destination].kind != mqcore.LocalQueue {
		return r.publish()
	}
	return step{
		text:   fmt.Sprintf("subscribe %s to %s on %s", name, topic, destination),
		expect: func(w *world) verdict { return w.subscribe(name, topic, destination) },
		do: func(s *system) error {
			subscriber, err := s.admin.Subscribe(mqcore.SubscribeOptions{
				Name: name, Topic: mqcore.TopicName{String: topic}, Durable: true, Destination: destination,
			})
			if err != nil {
				return err
			}
			return subscriber.Close()
		},
	}
}

func (r *run) slot() slot { return slot{r.IntN(connections), r.IntN(2)} }

func (r *run) openOrClose() step {
	at := r.slot()
	if _, open := r.world.handles[at]; open {
		return step{
			text:   fmt.Sprintf("close %v", at),
			expect: always(func(w *world) { w.close(at) }),
			do:     func(s *system) error { return s.handles[at].Close() },
		}
	}
	name, dynamicName := pick(r.dice, r.queueName(), "MODEL"), pick(r.dice, dynamicNames...)
	if r.world.config.resolve(name).topic {
		return r.put()
	}
	return step{
		text:   fmt.Sprintf("open %s as %v, dynamic name %s", name, at, dynamicName),
		expect: func(w *world) verdict { return w.open(at, name, dynamicName) },
		do: func(s *system) (err error) {
			s.handles[at], err = s.conns[at.conn].Open(name, mqcore.OpenOptions{Output: true, DynamicName: dynamicName})
			return err
		},
	}
}

// busyName chooses a queue for a put or a get, which is never a model.
func (r *run) busyName() string {
	name := r.queueName()
	for r.world.config[name].kind == mqcore.ModelQueue {
		name = r.queueName()
	}
	return name
}

// sources returns the names that lead to a source, or only to one whose stream queue
// resolves. Puts favour them, or few would have anything to copy.
func (r *run) sources(resolving bool) (names []string) {
	c := r.world.config
	for _, name := range targetNames {
		to := c.resolve(name)
		if target := c[to.end()].attributes["STREAMQ"]; to.failure == nil && target != "" && (!resolving || c.resolve(target).failure == nil) {
			names = append(names, name)
		}
	}
	return names
}

func (r *run) put() step {
	at, name, o := r.slot(), r.busyName(), mqcore.PutOptions{Syncpoint: r.oneIn(3)}
	if sources := r.sources(r.oneIn(2)); sources != nil && !r.oneIn(3) {
		name = pick(r.dice, sources...)
	}
	msg, text := r.message()
	sent := *msg
	if r.plant.put != nil {
		r.plant.put(&sent, &o)
	}
	syncpoint := o.Syncpoint
	if _, open := r.world.handles[at]; open && r.oneIn(2) {
		return step{
			text:         fmt.Sprintf("put by handle %v: %s syncpoint=%t", at, text, syncpoint),
			expect:       func(w *world) verdict { return w.putByHandle(at, msg, syncpoint) },
			do:           func(s *system) error { return s.handles[at].Put(&sent, o) },
			onlyMessages: true,
		}
	}
	return step{
		text:         fmt.Sprintf("put to %s on connection %d: %s syncpoint=%t", name, at.conn, text, syncpoint),
		expect:       func(w *world) verdict { return w.put(at.conn, name, msg, syncpoint) },
		do:           func(s *system) error { return s.conns[at.conn].Put(name, &sent, o) },
		onlyMessages: true,
	}
}

func (r *run) publish() step {
	conn, topic, o := r.IntN(connections), pick(r.dice, topicStrings...), mqcore.PutOptions{Syncpoint: r.oneIn(3)}
	msg, text := r.message()
	return step{
		text:         fmt.Sprintf("publish to %s on connection %d: %s syncpoint=%t", topic, conn, text, o.Syncpoint),
		expect:       func(w *world) verdict { return w.publish(conn, topic, msg, o.Syncpoint) },
		do:           func(s *system) error { return s.conns[conn].Publish(mqcore.TopicName{String: topic}, msg, o) },
		onlyMessages: true,
	}
}

func (r *run) get() step {
	conn, name, syncpoint := r.IntN(connections), r.busyName(), r.oneIn(2)
	var want view
	return step{
		text: fmt.Sprintf("get from %s on connection %d syncpoint=%t", name, conn, syncpoint),
		expect: func(w *world) (v verdict) {
			want, v = w.get(conn, name, syncpoint)
			return v
		},
		do: func(s *system) error {
			got, err := s.get(conn, name, syncpoint)
			if err == nil && got != want {
				return message.Errorf(message.ReasonUnexpectedError, "got %+v, want %+v", got, want)
			}
			return err
		},
		onlyMessages: true,
	}
}

func (r *run) commit() step {
	conn := r.IntN(connections)
	return step{
		text:         fmt.Sprint("commit on connection ", conn),
		expect:       always(func(w *world) { w.commit(conn) }),
		do:           func(s *system) error { return s.conns[conn].Commit() },
		onlyMessages: true,
	}
}

func (r *run) backout() step {
	conn := r.IntN(connections)
	return step{
		text:         fmt.Sprint("backout on connection ", conn),
		expect:       always(func(w *world) { w.backout(conn) }),
		do:           func(s *system) error { return s.conns[conn].Backout() },
		onlyMessages: true,
	}
}

func (r *run) wait() step {
	tenths := pick[int64](r.dice, 1, 10, 30)
	return step{
		text:   fmt.Sprintf("wait %d tenths", tenths),
		expect: always(func(w *world) { w.now += tenths }),
		do: func(s *system) error {
			if s.wait(tenths) {
				r.shown["reclaiming"]++
			}
			return nil
		},
		onlyMessages: true,
	}
}

func (r *run) cutPower() step {
	luck := r.Uint64N(4)
	return step{
		text:   fmt.Sprint("cut the power with luck ", luck),
		expect: always(func(w *world) { w.restart(true) }),
		do:     func(s *system) error { return s.cutPower(luck) },
	}
}
