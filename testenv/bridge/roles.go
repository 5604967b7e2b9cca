package bridge

import (
	"errors"
	"fmt"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
)

// Follow waits until s stands by for the leader, and each has heard of the other. The lease
// is real, so a stall of the machine may have given s the lead. Then s is restarted, once.
func (s *Server) Follow(leader *Server) {
	s.t.Helper()
	restarted := false
	testenv.Eventually(s.t, "the standby to follow", func() error {
		theirs, leaderErr := leader.Client.Status(s.t.Context())
		ours, standbyErr := s.Client.Status(s.t.Context())
		if err := errors.Join(leaderErr, standbyErr); err != nil {
			return err
		}
		l, r := theirs.Replication, ours.Replication
		if theirs.Ready && len(l.Standbys) == 1 && r.Role == apiclient.RoleStandby && r.Leader == l.Instance {
			return nil
		}
		if r.Role == apiclient.RoleLeader && r.Epoch > l.Epoch && !restarted {
			s.t.Logf("%s took over unplanned, and hands back", r.Instance)
			restarted = true
			s.Stop()
			leader.AwaitLead()
			s.Join()
		}
		return fmt.Errorf("the leader has %+v, and the standby %+v", l, r)
	})
}
