package auth

import "mqbridge/mqcore"

// DisconnectRemoved cuts off the MQ clients that logged in as a user who has since been removed, and those that
// run as a user who is no longer an administrator. A new password ends no connection, so that it can be rotated.
func (g *Gate) DisconnectRemoved(m *mqcore.Manager) {
	u := g.users
	if u.TrustsLocal() {
		return
	}
	if u.file != nil {
		u.file.Fresh()
	}
	for _, who := range m.DisconnectIf(u.hasLapsed) {
		g.refusals.warn("ended a connection, as its user was removed or is no longer an administrator",
			"channel", clip(who.Channel), "address", who.Address, "login", clip(who.Login), "user", clip(who.User))
	}
}

// hasLapsed does not touch the disk, because the manager's lock is held.
func (u *Users) hasLapsed(who mqcore.Identity) bool {
	if who.Privileged && !u.Administers(who.User) {
		return true
	}
	if who.Login == "" || u.builtIn()[who.Login] != nil {
		return false
	}
	return u.file == nil || u.file.Last().byName[who.Login] == nil
}
