package mqcore

import (
	"bytes"
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// spaceStoppedChannels has a key for each stopped channel. Its value is when the
// channel was created, so one that is deleted and defined again is not stopped.
const spaceStoppedChannels = reservedSpaces + "stopped-channels"

// runningChannel is a channel that has connections.
type runningChannel struct {
	instances map[string]*channelInstance
	perHost   map[string]int
}

// channelInstance is one socket, which MAXINST counts once however many
// connections share it.
type channelInstance struct {
	key, host string
	started   time.Time
	conns     []*Conn
}

// Channel returns the attributes of a SVRCONN channel that clients may use now.
func (m *Manager) Channel(name string) (Attributes, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped != nil {
		return nil, m.stopped
	}
	d, err := m.availableChannel(name)
	if err != nil {
		return nil, err
	}
	return maps.Clone(d.Attributes), nil
}

func (m *Manager) availableChannel(name string) (*definition, error) {
	switch d := m.objects[nameOf(catalog.Channel, name)]; {
	case d == nil:
		return nil, message.Errorf(message.ReasonUnknownChannelName,
			"channel %q is not defined; check the name and its letter case, or define it with CHLTYPE(SVRCONN)", name)
	case d.Attributes["CHLTYPE"] != "SVRCONN":
		return nil, message.Errorf(message.ReasonChannelConfigError,
			"channel %s has CHLTYPE(%s); clients need one with CHLTYPE(SVRCONN)", name, d.Attributes["CHLTYPE"])
	case m.channelStopped(d):
		return nil, message.Errorf(message.ReasonChannelNotAvailable, "channel %s is stopped; use START CHANNEL", name)
	default:
		return d, nil
	}
}

func stoppedKey(d *definition) store.KeyChange {
	return jsonKey(spaceStoppedChannels, d.Name, d.Created)
}

func (m *Manager) channelStopped(d *definition) bool {
	value, exists := m.state.Key(spaceStoppedChannels, d.Name)
	return exists && bytes.Equal(value, stoppedKey(d).Value)
}

func (m *Manager) joinChannel(c *Conn) error {
	d, err := m.availableChannel(c.who.Channel)
	if err != nil {
		return err
	}
	key, host := strconv.FormatUint(c.number, 10), c.who.Address
	if socket, err := netip.ParseAddrPort(c.who.Address); err == nil {
		key, host = c.who.Address, socket.Addr().Unmap().String()
	}
	running := m.connections.channels[d.Name]
	if running == nil {
		running = &runningChannel{instances: map[string]*channelInstance{}, perHost: map[string]int{}}
	}
	instance := running.instances[key]
	if instance == nil {
		if err := cmp.Or(checkInstances(d, "MAXINST", len(running.instances)), checkInstances(d, "MAXINSTC", running.perHost[host])); err != nil {
			return err
		}
		instance = &channelInstance{key: key, host: host, started: c.started}
		running.instances[key] = instance
		running.perHost[host]++
		m.connections.channels[d.Name] = running
	}
	instance.conns, c.instance = append(instance.conns, c), instance
	c.stopping = make(chan struct{})
	return nil
}

func checkInstances(d *definition, keyword string, running int) error {
	if limit, err := strconv.Atoi(d.Attributes[keyword]); err == nil && running >= limit {
		return message.Errorf(message.ReasonChannelNotAvailable,
			"channel %s is at its %s(%d); close some connections, or raise it", d.Name, keyword, limit)
	}
	return nil
}

func (m *Manager) leaveChannel(c *Conn) {
	instance, running := c.instance, m.connections.channels[c.who.Channel]
	c.instance = nil
	if instance.conns = slices.DeleteFunc(instance.conns, func(other *Conn) bool { return other == c }); len(instance.conns) > 0 {
		return
	}
	delete(running.instances, instance.key)
	if running.perHost[instance.host]--; running.perHost[instance.host] == 0 {
		delete(running.perHost, instance.host)
	}
	if len(running.instances) == 0 {
		delete(m.connections.channels, c.who.Channel)
	}
}

// StopChannelOptions modify StopChannel.
type StopChannelOptions struct {
	// Force cuts the clients off, which backs out their units of work. Without it
	// each may still commit or back out, and any other call gets ConnectionQuiescing.
	Force bool
	// Inactive ends the connections, but lets new ones in.
	Inactive bool
	// Host limits it to the connections from one IP address, and implies Inactive.
	Host string
}

// StopChannel ends the connections of a SVRCONN channel, and refuses new ones
// until StartChannel, even after a restart. It needs the authority to alter the
// channel, and returns whether there was anything to do.
func (c *Conn) StopChannel(name string, o StopChannelOptions) (changed bool, err error) {
	var disconnects []func()
	err = c.locked(func() error {
		m := c.m
		d, err := c.controlledChannel(name)
		if err != nil {
			return err
		}
		if changed = !o.Inactive && o.Host == "" && !m.channelStopped(d); changed {
			if err := m.write(&store.Commit{Keys: []store.KeyChange{stoppedKey(d)}}); err != nil {
				return err
			}
		}
		for other := range m.connections.open {
			if other.who.Channel != name || o.Host != "" && o.Host != other.instance.host {
				continue
			}
			other.quiesce()
			changed = true
			if o.Force && other.who.Disconnect != nil {
				disconnects = append(disconnects, other.who.Disconnect)
			}
		}
		for _, q := range m.queues {
			q.wake()
		}
		return m.awaitDurable()
	})
	for _, disconnect := range disconnects {
		disconnect()
	}
	return changed, err
}

// StartChannel undoes StopChannel, and returns whether the channel was stopped.
func (c *Conn) StartChannel(name string) (changed bool, err error) {
	err = c.locked(func() error {
		d, err := c.controlledChannel(name)
		if err != nil {
			return err
		}
		if changed = c.m.channelStopped(d); changed {
			if err := c.m.write(&store.Commit{Keys: []store.KeyChange{{Space: spaceStoppedChannels, Name: name, Delete: true}}}); err != nil {
				return err
			}
		}
		return c.m.awaitDurable()
	})
	return changed, err
}

func (c *Conn) controlledChannel(name string) (*definition, error) {
	d, err := c.authorized(AccessChange, catalog.Channel, name)
	if err == nil && d.Attributes["CHLTYPE"] != "SVRCONN" {
		return nil, message.Errorf(message.ReasonChannelConfigError,
			"channel %s has CHLTYPE(%s), and only SVRCONN channels run", name, d.Attributes["CHLTYPE"])
	}
	return d, err
}

func (r *registration) quiesce() {
	if !r.quiescing {
		r.quiescing = true
		close(r.stopping)
	}
}

// Stopping returns a channel that is closed when StopChannel tells the connection to end.
func (c *Conn) Stopping() <-chan struct{} { return c.stopping }

// checkQuiescing refuses new work on a connection whose channel was stopped.
func (c *Conn) checkQuiescing() error {
	if c.quiescing {
		return message.Errorf(message.ReasonConnectionQuiescing, "channel %s has been stopped; disconnect, and connect again", c.who.Channel)
	}
	return nil
}

// ChannelStatus is a SVRCONN channel that is stopped or in use.
type ChannelStatus struct {
	Name      string
	Stopped   bool
	Instances []ChannelInstance
}

// ChannelInstance is one client's socket.
type ChannelInstance struct {
	// Identity is that of its oldest connection, without the Disconnect.
	Identity
	Started time.Time
	// Conversations counts the connections that share it.
	Conversations int
	// Stopping is set once it has been told to end.
	Stopping bool
}

// ChannelStatuses returns the status of the channels that the connection may display, by name.
func (c *Conn) ChannelStatuses() (statuses []ChannelStatus, err error) {
	err = c.locked(func() error {
		stopped := map[string]bool{}
		for name := range c.m.connections.channels {
			stopped[name] = false
		}
		for name := range c.m.state.Keys(spaceStoppedChannels) {
			if d := c.m.objects[nameOf(catalog.Channel, name)]; d != nil && c.m.channelStopped(d) {
				stopped[name] = true
			}
		}
		for _, name := range slices.Sorted(maps.Keys(stopped)) {
			if c.allowed(AccessDisplay, catalog.Channel, name) {
				statuses = append(statuses, ChannelStatus{name, stopped[name], c.m.connections.channels[name].status()})
			}
		}
		return nil
	})
	return statuses, err
}

// status lists the instances, oldest connection first.
func (r *runningChannel) status() (statuses []ChannelInstance) {
	if r == nil {
		return nil
	}
	byAge := func(a, b *channelInstance) int { return cmp.Compare(a.conns[0].number, b.conns[0].number) }
	for _, instance := range slices.SortedFunc(maps.Values(r.instances), byAge) {
		oldest := instance.conns[0]
		status := ChannelInstance{oldest.who, instance.started, len(instance.conns), oldest.quiescing}
		status.Disconnect = nil
		statuses = append(statuses, status)
	}
	return statuses
}
