package model

import (
	"cmp"
	"slices"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

var defaultObject = map[mqcore.ObjectType]string{
	mqcore.LocalQueue:   defaultLocal,
	mqcore.ModelQueue:   "SYSTEM.DEFAULT.MODEL.QUEUE",
	mqcore.AliasQueue:   "SYSTEM.DEFAULT.ALIAS.QUEUE",
	mqcore.RemoteQueue:  "SYSTEM.DEFAULT.REMOTE.QUEUE",
	mqcore.Topic:        "SYSTEM.DEFAULT.TOPIC",
	mqcore.Subscription: "SYSTEM.DEFAULT.SUB",
}

// routing lists the attributes that take FORCE to change under an open handle.
var routing = []string{"TARGET", "TARGTYPE", "RNAME", "RQMNAME", "XMITQ", "USAGE"}

func (w *world) find(v *verdict, kind mqcore.ObjectType, name string) (o object, ok bool) {
	if o, ok = w.config[name]; !ok {
		v.refuse(message.ReasonUnknownObjectName)
	} else if o.kind != kind {
		v.refuse(message.ReasonObjectWrongType)
	}
	return o, o.kind == kind
}

func (w *world) define(kind mqcore.ObjectType, name string, given mqcore.Attributes, o mqcore.DefineOptions) (v verdict) {
	old, exists := w.config[name]
	if exists && old.kind != kind {
		v.refuse(message.ReasonObjectWrongType)
	}
	if exists && !o.Replace {
		v.refuse(message.ReasonObjectAlreadyExists)
	}
	base, ok := w.config[cmp.Or(o.Like, defaultObject[kind])]
	if !ok {
		v.refuse(message.ReasonUnknownObjectName)
	} else if base.kind != kind {
		v.refuse(message.ReasonLikeObjectWrongType)
	}
	if v.refused() {
		return v
	}
	// How a queue came to be is neither inherited nor replaced.
	if kind == mqcore.LocalQueue {
		base = base.with(mqcore.Attributes{"DEFTYPE": old.attributes["DEFTYPE"]})
	}
	return w.install(name, base.with(given), o.Force)
}

func (w *world) alter(kind mqcore.ObjectType, name string, given mqcore.Attributes, force bool) (v verdict) {
	old, ok := w.find(&v, kind, name)
	if !ok {
		return v
	}
	return w.install(name, old.with(given), force)
}

// install is rule 23: the configuration after the change is what is judged.
func (w *world) install(name string, o object, force bool) (v verdict) {
	old, exists := w.config[name]
	changes := func(attribute string) bool { return exists && !o.is(attribute, old.attributes[attribute]) }
	if old.isDynamic() && changes("STREAMQ") {
		v.refuseBreaches(breach{22, name})
	}
	if slices.ContainsFunc(routing, changes) {
		if force {
			w.breakHandles(name, message.ReasonObjectChanged)
		} else if w.isOpen(name) || w.depth(name) > 0 || w.hasUncommitted(name) {
			v.refuse(message.ReasonObjectInUse, message.ReasonObjectOpen, message.ReasonQNotEmpty)
		}
	}
	w.config[name] = o
	if o.kind == mqcore.Subscription {
		r := w.config.resolve(o.attributes["DEST"])
		if v.mayRefuse(r.failure...); r.topic || w.config[r.end()].is("DEFTYPE", "TEMPDYN") {
			v.mayRefuse(message.ReasonQTypeError)
		}
	}
	v.refuseBreaches(w.config.breaches()...)
	return v
}

func (w *world) findIdle(kind mqcore.ObjectType, name string) (v verdict) {
	if _, ok := w.find(&v, kind, name); ok && (w.isOpen(name) || w.hasUncommitted(name)) {
		v.refuse(message.ReasonObjectInUse, message.ReasonObjectOpen)
	}
	return v
}

func (w *world) delete(kind mqcore.ObjectType, name string, purge bool) verdict {
	v := w.findIdle(kind, name)
	if w.depth(name) > 0 && !purge {
		v.refuse(message.ReasonQNotEmpty)
	}
	for _, o := range w.config {
		if o.is("DEST", name) {
			v.mayRefuse(message.ReasonObjectInUse)
		}
	}
	w.remove(name)
	return v
}

func (w *world) clear(name string) verdict {
	v := w.findIdle(mqcore.LocalQueue, name)
	delete(w.queues, name)
	return v
}

// subscribe makes a durable subscription as an application does.
func (w *world) subscribe(name, topic, destination string) verdict {
	v := w.install(name, object{mqcore.Subscription, mqcore.Attributes{"TOPICSTR": topic, "DEST": destination}}, false)
	v.refuse(w.config.resolve(destination).failure...)
	return v
}

func (w *world) open(at slot, name, dynamicName string) (v verdict) {
	model := w.config[name]
	if model.kind != mqcore.ModelQueue {
		r := w.config.resolve(name)
		v.refuse(r.failure...)
		w.handles[at] = handle{path: r.path}
		return v
	}
	if _, exists := w.config[dynamicName]; exists {
		v.refuse(message.ReasonDynamicQAlreadyExists)
		return v
	}
	v = w.install(dynamicName, object{mqcore.LocalQueue, model.attributes}, false)
	w.handles[at] = handle{path: []string{dynamicName}, owns: model.is("DEFTYPE", "TEMPDYN")}
	if !model.is("STREAMQ", "") {
		v.notes = append(v.notes, "dynamic source")
	}
	return v
}

func (w *world) close(at slot) {
	h := w.handles[at]
	delete(w.handles, at)
	if h.owns {
		w.remove(h.path[0])
	}
}
