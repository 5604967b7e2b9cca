package mqcore_test

import (
	"testing"

	"mqbridge/testenv/logs"
)

// These are the tests that lean most on the log. The flag -replicated runs the rest too.
func TestOverTheReplicatedLog(t *testing.T) {
	logs.Slice(t,
		TestOnlyPersistentCommittedMessagesSurviveARestart,
		TestABackoutReturnsGetsToTheirPlacesAndCountsIt,
		TestKeysCommitWithTheUnitOfWork,
		TestCompetingGettersGetEachMessageOnce,
		TestAMessageLeavesWhenTheLastClaimHasSettledIt,
		TestAHeldBatchOutlastsRestartExpiryAndClear,
		TestABatchIsNotHeldAcrossARestartWithoutHold,
		TestABestEffortClaimSkipsItsOldestAndNeverFillsTheQueue,
		TestReclaimingBesideBusyConnectionsLosesNothing,
	)
}
