/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output/sql/fixed_tables.h"

#define TRANSFER_COLUMNS                                                                           \
	"ts dur device$ major minor partition$ op$ sector bytes pid tid comm$ path$ cgroup$ "

const struct fixed_table_row fixed_tables[FIXED_TABLES] = {
	[TRACES] = { "traces",
		     "host$ kernel$ machine$ recorder$ cpus target_pid start_ts end_ts "
		     "realtime_offset events lost complete unpaired | filter$",
		     "" },
	[EVENT_TYPES] = { "event_types", "name$ table_name$ group_id hook_id events", "" },
	[EVENT_FIELDS] = { "event_fields", "event$ name$ column_name$ type$ hint$ added", "" },
	[TASKS] = { "tasks",
		    "task_id tid pid ppid comm$ start_ts end_ts | cgroup$ container$ unit$",
		    "tid" },
	[DEVICES] = { "devices", "name$ major minor disk$ scheduler$ depth | alias$", "" },
	[LOSSES] = { "losses", "cpu ts end_ts count reason$ event$", "" },
	[SYSCALLS] = { "syscalls",
		       "ts dur end_ts cpu pid tid comm$ name$ abi$ ret error$ fd size+ offset "
		       "flags "
		       "path$ path2$ | fd2 full_path$ full_path2$",
		       "name dur" },
	[BLOCK_REQUESTS] = { "block_requests",
			     TRANSFER_COLUMNS
			     "request queue_ns retry_ns device_ns attempts bios error",
			     "ts" },
	[BLOCK_LAYERS] = { "block_layers", TRANSFER_COLUMNS "lower_device$ error", "" },
	[SCSI_COMMANDS] = { "scsi_commands",
			    TRANSFER_COLUMNS
			    "request host channel target lun+ opcode$ outcome$ result "
			    "status$ host_status$ sense_key$ asc ascq",
			    "request" },
	[SPANS] = { "spans",
		    "span_id parent_id depth name$ provider$ ts dur end_ts pid tid comm$ end_tid "
		    "key+ text$ ret operation_id",
		    "dur" },
	[OPERATIONS] = { "operations",
			 "id kind$ name$ ts dur pid tid comm$ path$ ret device$ is_io span_id "
			 "| cgroup$ unfinished! began_before! uncertain! kernel_stack$ container$ "
			 "unit$",
			 "id dur span_id" },
	[CAUSES] = { "causes",
		     "operation_id cause$ ns blame$ | resource$ culprit$ culprit_pid "
		     "culprit_cgroup$ "
		     "root_cause$ root_resource$ root_culprit$ is_idle culprit_container$ "
		     "culprit_unit$",
		     "operation_id" },
	[CRITICAL_PATH] = { "critical_path",
			    "subject_kind$ subject$ ns comm$ pid tid cause$ resource$ culprit$ "
			    "is_idle "
			    "hops via$",
			    "" },
	[SERVICE_REQUESTS] = { "service_requests",
			       "ts dur kind$ service$ address$ pid tid comm$ client_address$ "
			       "client_pid "
			       "client_tid client_comm$ accept_ns read_ns serve_ns send_ns "
			       "request_bytes "
			       "answer_bytes connection_id stream_offset operation_id",
			       "dur connection_id" },
	[CLIENT_REQUESTS] = { "client_requests",
			      "ts dur unread_ns address$ pid tid comm$ client_address$ "
			      "connection_id "
			      "stream_offset",
			      "connection_id" },
	[COVERAGE] = { "lket_coverage",
		       "recording_id cpu first_ts first_nth last_ts last_nth events", "" },
};
