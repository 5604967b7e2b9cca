package svrconn

import (
	"crypto/tls"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// connect is MQCONN.
func (c *conversation) connect(in *invocation) error {
	call, err := mqwire.ParseConnect(in.arguments)
	if err != nil {
		return err
	}
	if c.conn != nil {
		return message.ReasonAlreadyConnected
	}
	credentials := c.assertedUser()
	if given := c.credentials; given != nil && given.Given {
		credentials.User, credentials.Password, credentials.Given = given.User, given.Password, true
	}
	c.credentials = nil
	c.user = ""
	c.application, _ = call.Application()
	who, err := c.Gate.Admit(c.ctx, c.peer, credentials)
	if err != nil {
		return err
	}
	c.user = who.User
	// A name that starts with "*" is that of a group, of which any member will do.
	if name := call.QMgr(); name != "" && name[0] != '*' && name != c.Manager.Name() {
		return message.Errorf(message.ReasonQMgrNameError, "this queue manager is %s; name that in the client, or leave the name blank", c.Manager.Name())
	}
	who.Application, who.ApplType = call.Application()
	who.Channel, who.Address, who.Product = c.peer.Channel, c.socket.conn.RemoteAddr().String(), c.product
	who.Disconnect = func() { c.end(errStopped) }
	if c.peer.TLS != nil {
		who.Cipher = tls.CipherSuiteName(c.peer.TLS.CipherSuite)
	}
	if c.conn, err = c.Manager.Connect(who); err != nil {
		return err
	}
	c.objects = map[int32]*object{}
	c.byID.Store(c.conn.ID(), waiter{who.User, c.application, c.interrupted})
	c.connected.Store(true)
	c.loggedIn()
	call.SetConnected(c.conn.ID())
	return nil
}

// disconnectInOrder is MQDISC. It commits, as in IBM MQ, but not for a JMS consumer.
// That has committed all that its application received, and drops a message that
// arrives as it closes.
func (c *conversation) disconnectInOrder() error {
	defer c.disconnect()
	if c.consumedByJMS {
		return nil
	}
	return c.commit()
}

// disconnect backs out the unit of work, and closes every handle.
func (c *conversation) disconnect() {
	if c.conn != nil {
		c.byID.Delete(c.conn.ID())
		_ = c.conn.Close() // It can only fail if the queue manager has, which backs out too.
	}
	c.connected.Store(false)
	c.consumedByJMS = false
	c.conn, c.objects, c.async, c.rollbackOnly, c.delivery = nil, nil, asyncPuts{}, false, delivery{wake: c.wake}
}
