//! A stdio server on the official Rust SDK that makes a task of every call.
//! "deploy" asks for a name on the way, "wait" runs until it is cancelled, and anything else fails.

use std::time::Duration;

use rmcp::model::*;
use rmcp::service::{RequestContext, RoleServer};
use rmcp::task_manager::{TaskContext, TaskExit, TaskManager, TaskOptions};
use rmcp::{ErrorData, ServerHandler, ServiceExt};
use serde_json::json;

type Context = RequestContext<RoleServer>;

struct Jobs(TaskManager);

async fn work(tool: String, task: TaskContext) -> Result<CallToolResult, TaskExit> {
    task.set_status_message("warming up");
    if tool == "wait" {
        task.cancelled().await;
        return Err(TaskExit::Cancelled);
    }
    if tool != "deploy" {
        return Err(ErrorData::internal_error("the disk is full", None).into());
    }
    tokio::time::sleep(Duration::from_millis(300)).await;
    let form = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    let question = json!({"method": "elicitation/create", "params": {"message": "Who deploys?", "requestedSchema": form}});
    let answer = task.request_input("who", serde_json::from_value(question).unwrap()).await?;
    let said = format!("deployed by {}", answer["content"]["name"].as_str().unwrap_or("nobody"));
    Ok(CallToolResult::success(vec![ContentBlock::text(said)]))
}

impl ServerHandler for Jobs {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tasks().build())
    }

    async fn call_tool(&self, call: CallToolRequestParams, _: Context) -> Result<CallToolResponse, ErrorData> {
        let options = TaskOptions::new().with_poll_interval_ms(50);
        let task = self.0.spawn(options, move |task| Box::pin(work(call.name.to_string(), task)));
        Ok(CallToolResponse::Task(CreateTaskResult::new(task)))
    }

    async fn get_task(&self, asked: GetTaskParams, _: Context) -> Result<GetTaskResult, ErrorData> {
        self.0.get_task(&asked.task_id).map(GetTaskResult::new)
    }

    async fn update_task(&self, given: UpdateTaskParams, _: Context) -> Result<(), ErrorData> {
        self.0.update_task(&given.task_id, given.input_responses)
    }

    async fn cancel_task(&self, asked: CancelTaskParams, _: Context) -> Result<(), ErrorData> {
        self.0.cancel_task(&asked.task_id)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Jobs(TaskManager::new()).serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
