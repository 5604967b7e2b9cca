package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mqbridge/mqcore/message"
)

// reportRequests ask for a report, and so need a reply-to queue.
const reportRequests = message.ReportCOAWithFullData | message.ReportCODWithFullData |
	message.ReportExpirationWithFullData | message.ReportExceptionWithFullData | message.ReportPAN | message.ReportNAN

var reportWords = map[string]int32{
	"coa":                     message.ReportCOA,
	"coa-data":                message.ReportCOAWithData,
	"coa-full-data":           message.ReportCOAWithFullData,
	"cod":                     message.ReportCOD,
	"cod-data":                message.ReportCODWithData,
	"cod-full-data":           message.ReportCODWithFullData,
	"expiration":              message.ReportExpiration,
	"expiration-data":         message.ReportExpirationWithData,
	"expiration-full-data":    message.ReportExpirationWithFullData,
	"exception":               message.ReportException,
	"exception-data":          message.ReportExceptionWithData,
	"exception-full-data":     message.ReportExceptionWithFullData,
	"pan":                     message.ReportPAN,
	"nan":                     message.ReportNAN,
	"pass-msg-id":             message.ReportPassMsgID,
	"pass-correl-id":          message.ReportPassCorrelID,
	"pass-discard-and-expiry": message.ReportPassDiscardAndExpiry,
	"discard":                 message.ReportDiscardMsg,
}

func parseReportFlag(words []string) (report int32, _ error) {
	for _, word := range words {
		option, known := reportWords[strings.ToLower(strings.TrimSpace(word))]
		if !known {
			return 0, fmt.Errorf("--report has %q; use any of %s", word, strings.Join(slices.Sorted(maps.Keys(reportWords)), ", "))
		}
		report |= option
	}
	return report, nil
}
