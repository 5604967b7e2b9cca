package catalog

var pcfTypes = map[Type]PCFType{
	"QMGR":     {ObjectType: 5, NameSelector: 2015},
	"QLOCAL":   {ObjectType: 1, QueueType: 1, NameSelector: 2016},
	"QMODEL":   {ObjectType: 1, QueueType: 2, NameSelector: 2016},
	"QALIAS":   {ObjectType: 1, QueueType: 3, NameSelector: 2016},
	"QREMOTE":  {ObjectType: 1, QueueType: 6, NameSelector: 2016},
	"TOPIC":    {ObjectType: 8, NameSelector: 2092},
	"SUB":      {NameSelector: 3152},
	"CHANNEL":  {ObjectType: 6, NameSelector: 3501},
	"LISTENER": {ObjectType: 11, NameSelector: 3554},
	"SERVICE":  {ObjectType: 12, NameSelector: 2077},
	"PROCESS":  {ObjectType: 3, NameSelector: 2012},
	"NAMELIST": {ObjectType: 2, NameSelector: 2010},
	"AUTHINFO": {ObjectType: 7, NameSelector: 2045},
	"COMMINFO": {ObjectType: 9, NameSelector: 2110},
	"CHLAUTH":  {ObjectType: 1016, NameSelector: 3501},
	"AUTHREC":  {ObjectType: 1022, NameSelector: 3067},
}

// pcfCommands holds the number of each verb, by family.
var pcfCommands = map[Type]pcfWords{
	"QMGR":     {"ALTER": 1, "DISPLAY": 2, "START": 139, "STOP": 144, "RESET": 92, "REFRESH": 16, "PING": 40},
	"QUEUE":    {"DEFINE": 11, "ALTER": 8, "DELETE": 12, "DISPLAY": 13, "CLEAR": 9},
	"QSTATUS":  {"DISPLAY": 41},
	"TOPIC":    {"DEFINE": 172, "ALTER": 170, "DELETE": 173, "DISPLAY": 174},
	"TPSTATUS": {"DISPLAY": 183},
	"SUB":      {"DEFINE": 177, "ALTER": 178, "DELETE": 179, "DISPLAY": 176},
	"SBSTATUS": {"DISPLAY": 182},
	"CHANNEL":  {"DEFINE": 23, "ALTER": 21, "DELETE": 24, "DISPLAY": 25, "START": 28, "STOP": 29, "RESET": 27, "RESOLVE": 39, "PING": 26},
	"CHSTATUS": {"DISPLAY": 42},
	"LISTENER": {"DEFINE": 95, "ALTER": 93, "DELETE": 96, "DISPLAY": 97, "START": 31, "STOP": 142},
	"SERVICE":  {"DEFINE": 151, "ALTER": 149, "DELETE": 152, "DISPLAY": 153, "START": 155, "STOP": 156},
	"PROCESS":  {"DEFINE": 5, "ALTER": 3, "DELETE": 6, "DISPLAY": 7},
	"NAMELIST": {"DEFINE": 34, "ALTER": 32, "DELETE": 35, "DISPLAY": 36},
	"AUTHINFO": {"DEFINE": 81, "ALTER": 79, "DELETE": 82, "DISPLAY": 83},
	"COMMINFO": {"DEFINE": 190, "ALTER": 192, "DELETE": 194, "DISPLAY": 191},
	"CHLAUTH":  {"DISPLAY": 204, "SET": 203},
	"AUTHREC":  {"DELETE": 89, "DISPLAY": 87, "SET": 90},
	"SECURITY": {"ALTER": 100, "DISPLAY": 121, "REFRESH": 78},
	"CLUSTER":  {"RESET": 74, "REFRESH": 73},
}
