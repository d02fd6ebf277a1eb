//! One message a line, on standard input and output.

use std::io::ErrorKind;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::mcp::{Failure, MAX_MESSAGE_BYTES};
use crate::{Caller, Incoming, Node, Outgoing, Problem};

/// Serves until the client closes either stream.
pub async fn serve_stdio(node: &Node, caller: Caller) -> Result<(), Problem> {
    let session = scopewell_store::random_id("stdio")?;
    let served = exchange(node, caller, &session).await;
    node.record_counts().await;
    match served {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Problem::new(
            format!("standard input or output failed: {error}"),
            "let an MCP client start this command",
        )),
        _ => Ok(()),
    }
}

async fn exchange(node: &Node, caller: Caller, session: &str) -> std::io::Result<()> {
    let (mut input, mut output) = (BufReader::new(tokio::io::stdin()), tokio::io::stdout());
    let mut line = Vec::new();
    while read_bounded(&mut input, &mut line).await? {
        let mut body = Ok(());
        while line.len() > MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
            body = Err(Failure::TooLarge);
            read_bounded(&mut input, &mut line).await?;
        }
        if body.is_ok() && line.trim_ascii().is_empty() {
            continue;
        }
        let incoming =
            Incoming { caller: Ok(caller.clone()), session: Some(session), mirrors: None, body: body.map(|()| &*line) };
        if let Outgoing { body: Some(reply), answers_notification: false, .. } = node.handle(incoming).await {
            output.write_all((reply + "\n").as_bytes()).await?;
            output.flush().await?;
        }
    }
    Ok(())
}

/// Reads a line, or the next part of one that is too long. False at the end of the input.
async fn read_bounded(input: &mut (impl AsyncBufRead + Unpin), line: &mut Vec<u8>) -> std::io::Result<bool> {
    line.clear();
    Ok(input.take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', line).await? > 0)
}
