package connect

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/mqcore"
)

// fileSpace holds, for each connector that a file has declared, the file's config as it was then.
const fileSpace = "connect.files"

// Declaration is what Declare did with one connector. It names keys and no values, which may be secret.
type Declaration struct {
	Name string
	// Created is set if it is new, Deleted if it stays deleted, and Unlisted if it runs on without its file.
	Created, Deleted, Unlisted bool
	// Changed are the keys that took the file's value, and Kept those that still differ from it.
	Changed, Kept []string
}

// Declare brings in the connectors of the operator's own files. A key that has been edited in a file since the last
// start takes effect. All else stays as the API left it, a connector's state and its deletion included. If any
// file is at fault, none is stored.
func (c *Connectors) Declare(files []conf.File) ([]Declaration, error) {
	var done []Declaration
	var saves []func() error
	for _, f := range files {
		if slices.ContainsFunc(done, func(d Declaration) bool { return d.Name == f.Name }) {
			return nil, fmt.Errorf("connector %q: two connectors have this name; rename one", f.Name)
		}
		d, save, err := c.declare(f)
		if err != nil {
			return nil, fmt.Errorf("connector %q: %w", f.Name, err)
		}
		done, saves = append(done, d), append(saves, save)
	}
	for i, save := range saves {
		if err := save(); err != nil {
			return nil, fmt.Errorf("connector %q: %w", done[i].Name, err)
		}
	}
	return done, nil
}

func (c *Connectors) declare(f conf.File) (d Declaration, save func() error, err error) {
	s, err := newStored(f.Name, f.Config, f.InitialState)
	if err != nil {
		return d, nil, err
	}
	file := s.Config
	old, err := c.find(f.Name)
	exists := err == nil
	d = Declaration{Name: f.Name}
	if !c.IsEdited(f) {
		d.Deleted = !exists
		if exists {
			d.Kept = differingKeys(old.Config, file)
		}
		return d, func() error { return nil }, nil
	}
	d.Created = !exists
	if exists {
		if last, recorded := c.lastFile(f.Name); recorded {
			s.Config = merged(last, file, old.Config)
		}
		s.succeed(old.stored)
		d.Changed, d.Kept = differingKeys(old.Config, s.Config), differingKeys(s.Config, file)
	}
	// A file may name any secret. What came through the API must not gain that right by being merged with one.
	s.Trusted = len(d.Kept) == 0
	next := c.prepare(s)
	if next.fault != nil && !s.Trusted {
		return d, nil, fmt.Errorf("with the keys %q as the API set them: %w", d.Kept, next.fault)
	}
	return d, func() error { return c.saveDeclared(next, f) }, next.fault
}

func (c *Connectors) saveDeclared(k connector, f conf.File) error {
	if err := c.checkRoom(k.Name); err != nil {
		return err
	}
	err := c.commit(func(conn *mqcore.Conn) error {
		return errors.Join(conn.SetKey(keySpace, SinkName(k.Name), k.encode()), recordFile(conn, f))
	})
	if err == nil {
		c.show(k)
	}
	return err
}

// Adopt takes a file as one that has been declared, if an earlier release did that and kept no record.
func (c *Connectors) Adopt(f conf.File) error {
	if _, recorded := c.lastFile(f.Name); recorded {
		return nil
	}
	return c.commit(func(conn *mqcore.Conn) error { return recordFile(conn, f) })
}

// IsEdited reports whether a file is new, or differs from the one that was last declared.
func (c *Connectors) IsEdited(f conf.File) bool {
	last, recorded := c.lastFile(f.Name)
	return !recorded || !maps.Equal(last, named(f))
}

// Unlisted returns the connectors that came from a file, and whose names are not among those given.
func (c *Connectors) Unlisted(listed []string) (found []Declaration) {
	for _, k := range c.all() {
		if _, recorded := c.lastFile(k.Name); recorded && !slices.Contains(listed, k.Name) {
			found = append(found, Declaration{Name: k.Name, Unlisted: true})
		}
	}
	return found
}

func named(f conf.File) conf.Config {
	config := conf.Config{"name": f.Name}
	maps.Copy(config, f.Config)
	return config
}

func recordFile(conn *mqcore.Conn, f conf.File) error {
	value, _ := json.Marshal(named(f)) // Strings cannot fail.
	return conn.SetKey(fileSpace, SinkName(f.Name), value)
}

func (c *Connectors) lastFile(name string) (config conf.Config, recorded bool) {
	value, recorded := c.o.Manager.Key(fileSpace, SinkName(name))
	recorded = recorded && json.Unmarshal(value, &config) == nil
	return config, recorded
}

// merged returns live with the keys that differ between two versions of a file.
func merged(last, now, live conf.Config) conf.Config {
	config := maps.Clone(live)
	for _, key := range differingKeys(last, now) {
		delete(config, key)
		if value, set := now[key]; set {
			config[key] = value
		}
	}
	return config
}

func differingKeys(a, b conf.Config) []string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(key string) bool {
		x, inA := a[key]
		y, inB := b[key]
		return x == y && inA == inB
	})
}
