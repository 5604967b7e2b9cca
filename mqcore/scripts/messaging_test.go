package scripts

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// handle is an open queue, with its subscriber if it has one.
type handle struct {
	*mqcore.Queue
	subscriber *mqcore.Subscriber
}

func (w *world) queueName(word string) string {
	if h, named := w.handles[word]; named {
		return h.Name()
	}
	return word
}

func (w *world) handle(word string) handle {
	h, named := w.handles[word]
	if !named {
		w.Fatalf("nothing was opened as %s", word)
	}
	return h
}

func open(w *world, l *line) (fields, error) {
	name := l.next()
	o := mqcore.OpenOptions{
		Output: l.flag("output"), Browse: l.flag("browse"), Exclusive: l.flag("exclusive"), Shared: l.flag("shared"),
		QMgr: l.option("qmgr"), DynamicName: l.option("dynamic"), Selector: l.option("selector"), Inquire: l.flag("inquire"),
	}
	o.Input = l.flag("input") || o.Exclusive || o.Shared
	q, err := w.conn().Open(name, o)
	if err != nil {
		return nil, err
	}
	w.handles[l.name] = handle{Queue: q}
	queue, qmgr := q.Resolved()
	return fields{"Name": q.Name(), "Queue": queue, "QMgr": qmgr}, nil
}

func openTopic(w *world, l *line) (fields, error) {
	q, err := w.conn().OpenTopic(mqcore.TopicName{String: l.next(), Object: l.option("object")})
	if err != nil {
		return nil, err
	}
	w.handles[l.name] = handle{Queue: q}
	return fields{"Topic": q.TopicString()}, nil
}

func inquire(w *world, l *line) (fields, error) {
	object, status, err := w.handle(l.next()).Inquire()
	if err != nil {
		return nil, err
	}
	result := fields{"Name": object.Name, "Type": object.Type, "Depth": fmt.Sprint(status.Depth)}
	maps.Copy(result, object.Attributes)
	return result, nil
}

func closeHandle(w *world, l *line) (fields, error) {
	h, purge := w.handle(l.next()), l.flag("purge")
	switch {
	case l.flag("delete") || purge:
		return nil, h.CloseAndDelete(mqcore.DeleteOptions{Purge: purge})
	case h.subscriber != nil:
		return nil, h.subscriber.Close()
	}
	return nil, h.Close()
}

func subscribe(w *world, l *line) (fields, error) {
	s, err := w.conn().Subscribe(mqcore.SubscribeOptions{
		Topic: mqcore.TopicName{String: l.next(), Object: l.option("object")},
		Name:  l.option("name"), Durable: l.flag("durable"), Destination: l.option("to"),
		Selector: l.option("selector"), CorrelID: idOf(l.option("CorrelId")), KeepCorrelID: l.flag("keepcorrelid"), CharWildcards: l.flag("char"),
		Alter: l.flag("alter"), MustExist: l.flag("mustexist"), MustBeNew: l.flag("mustbenew"),
	})
	if err != nil {
		return nil, err
	}
	w.handles[l.name] = handle{s.Queue(), s}
	return fields{"Name": s.Name(), "Queue": s.Queue().Name(), "Topic": s.TopicString(), "Selector": s.Selector(), "CorrelId": s.CorrelID().String()}, nil
}

func unsubscribe(w *world, l *line) (fields, error) {
	return nil, w.handle(l.next()).subscriber.Unsubscribe()
}

func put(w *world, l *line) (fields, error) {
	queue := l.next()
	return w.send(l, func(msg *message.Message, o mqcore.PutOptions) error {
		if h, named := w.handles[queue]; named {
			return h.Put(msg, o)
		}
		return w.conn().Put(queue, msg, o)
	})
}

func publish(w *world, l *line) (fields, error) {
	name := mqcore.TopicName{String: l.next(), Object: l.option("object")}
	return w.send(l, func(msg *message.Message, o mqcore.PutOptions) error { return w.conn().Publish(name, msg, o) })
}

func (w *world) send(l *line, call func(*message.Message, mqcore.PutOptions) error) (fields, error) {
	msg := message.NewText(l.next())
	o := mqcore.PutOptions{
		Syncpoint: l.flag("syncpoint"), KeepContext: l.flag("keepcontext"), NoStream: l.flag("nostream"),
		DeadLetter: l.flag("deadletter"), QMgr: l.option("qmgr"),
		KeepIdentity: l.flag("keepidentity"), NewCorrelID: l.flag("newcorrelid"),
	}
	if from := l.option("pass"); from != "" {
		o.PassContext = w.handle(from).Queue
	}
	for _, word := range l.rest() {
		w.Check(setField(msg, word))
	}
	before := w.manager.Storage().AppendedBytes
	if err := call(msg, o); err != nil {
		return nil, err
	}
	result := ownFields(&message.Record{Message: *msg})
	result["TimesStored"] = fmt.Sprint((w.manager.Storage().AppendedBytes - before) / int64(max(len(msg.Body), 1)))
	return result, nil
}

func get(w *world, l *line) (fields, error) {
	return w.receive(l, mqcore.OpenOptions{Input: true}, (*mqcore.Queue).Get)
}

func browse(w *world, l *line) (fields, error) {
	return w.receive(l, mqcore.OpenOptions{Browse: true}, (*mqcore.Queue).Browse)
}

type receiver func(*mqcore.Queue, context.Context, mqcore.GetOptions) (*message.Record, error)

func (w *world) receive(l *line, mode mqcore.OpenOptions, call receiver) (_ fields, err error) {
	queue := l.next()
	o := mqcore.GetOptions{
		Syncpoint: l.flag("syncpoint"), SyncpointIfPersistent: l.flag("ifpersistent"),
		MsgID: idOf(l.option("MsgId")), CorrelID: idOf(l.option("CorrelId")), GroupID: idOf(l.option("GroupId")),
	}
	h, named := w.handles[queue]
	if !named {
		if h.Queue, err = w.conn().Open(queue, mode); err != nil {
			return nil, err
		}
		defer func() { w.Check(h.Close()) }()
	}
	record, err := call(h.Queue, context.Background(), o)
	if err != nil {
		return nil, err
	}
	return fieldsOf(record)
}

// bodies returns the application data of each message that a queue offers.
func (w *world) bodies(queue string) (bodies []string) {
	q, err := w.observer.Open(w.queueName(queue), mqcore.OpenOptions{Browse: true})
	w.Check(err)
	for {
		record, err := q.Browse(context.Background(), mqcore.GetOptions{})
		if errors.Is(err, message.ReasonNoMsgAvailable) {
			w.Check(q.Close())
			return bodies
		}
		w.Check(err)
		result, err := fieldsOf(record)
		w.Check(err)
		bodies = append(bodies, result["Body"])
	}
}

func holds(w *world, l *line) (fields, error) {
	queue, want := l.next(), append([]string{l.next()}, l.rest()...)
	if got := w.bodies(queue); !slices.Equal(got, want) {
		w.Fatalf("%s holds %.40q", queue, got)
	}
	return nil, nil
}

func empty(w *world, l *line) (fields, error) {
	for _, queue := range append([]string{l.next()}, l.rest()...) {
		if got := w.bodies(queue); len(got) > 0 {
			w.Fatalf("%s holds %.40q", queue, got)
		}
	}
	return nil, nil
}

func same(w *world, l *line) (fields, error) {
	a, b := maps.Clone(w.results[l.next()]), maps.Clone(w.results[l.next()])
	if len(a) == 0 || len(b) == 0 {
		w.Fatalf("same needs two named results")
	}
	if l.flag("except") {
		for _, field := range l.rest() {
			delete(a, field)
			delete(b, field)
		}
	}
	if changes := a.differences(b); len(changes) > 0 {
		w.Fatalf("they differ: %s", changes)
	}
	return nil, nil
}
