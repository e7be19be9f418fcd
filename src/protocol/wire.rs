//! Puts messages on a byte stream, each behind its length.

use std::cmp::Ordering;
use std::fmt;
use std::marker::PhantomData;

use anyhow::{Result, bail, ensure};
use futures::{SinkExt, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadHalf, WriteHalf};
use tokio_util::bytes::Bytes;
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

/// The encoding names no fields, so this goes up with any change to a type that is sent.
pub const VERSION: u32 = 3;
/// Room for the largest patch that `diff` prints.
const MAX_MESSAGE_BYTES: usize = 40 << 20;
/// A longer message goes past the buffer, which would hold a copy and never shrink.
const MAX_BUFFERED_BYTES: usize = 1 << 20;

pub struct Incoming<S, T>(FramedRead<ReadHalf<S>, LengthDelimitedCodec>, PhantomData<T>);
pub struct Outgoing<S, T>(FramedWrite<WriteHalf<S>, LengthDelimitedCodec>, PhantomData<T>);

/// What the other side speaks.
#[derive(Debug, PartialEq, Eq)]
pub enum OtherVersion {
    Older,
    Newer,
}

impl fmt::Display for OtherVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let age = if *self == Self::Older { "an older" } else { "a newer" };
        write!(f, "{age} version of photofinish is running for this repository")
    }
}

/// Both sides begin by stating their version.
pub async fn open<S, In, Out>(mut stream: S) -> Result<(Incoming<S, In>, Outgoing<S, Out>)>
where
    S: AsyncRead + AsyncWrite + Unpin,
{
    stream.write_u32(VERSION).await?;
    match stream.read_u32().await?.cmp(&VERSION) {
        Ordering::Less => bail!(OtherVersion::Older),
        Ordering::Greater => bail!(OtherVersion::Newer),
        Ordering::Equal => {}
    }
    let codec = || LengthDelimitedCodec::builder().max_frame_length(MAX_MESSAGE_BYTES).new_codec();
    let (read, write) = tokio::io::split(stream);
    Ok((
        Incoming(FramedRead::new(read, codec()), PhantomData),
        Outgoing(FramedWrite::new(write, codec()), PhantomData),
    ))
}

impl<S: AsyncRead, T: DeserializeOwned> Incoming<S, T> {
    /// A longer message then ends the stream, before it is read.
    pub fn limit(&mut self, bytes: usize) {
        self.0.decoder_mut().set_max_frame_length(bytes);
    }

    /// `None` when the other side has closed the stream. Cancel-safe.
    pub async fn next(&mut self) -> Result<Option<T>> {
        let Some(bytes) = self.0.next().await.transpose()? else { return Ok(None) };
        Ok(Some(postcard::from_bytes(&bytes)?))
    }
}

impl<S: AsyncWrite, T: Serialize> Outgoing<S, T> {
    pub async fn send(&mut self, message: &T) -> Result<()> {
        self.queue(message).await?;
        self.flush().await
    }

    /// Messages that are queued together arrive together, and wake the other side once.
    pub async fn queue(&mut self, message: &T) -> Result<()> {
        let body = postcard::to_vec(message)?;
        if body.len() <= MAX_BUFFERED_BYTES {
            return Ok(self.0.feed(Bytes::from(body)).await?);
        }
        ensure!(
            body.len() <= MAX_MESSAGE_BYTES,
            "a message is over {} MiB",
            MAX_MESSAGE_BYTES >> 20
        );
        self.flush().await?;
        self.0.get_mut().write_u32(u32::try_from(body.len())?).await?;
        Ok(self.0.get_mut().write_all(&body).await?)
    }

    pub async fn flush(&mut self) -> Result<()> {
        Ok(SinkExt::<Bytes>::flush(&mut self.0).await?)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{DuplexStream, duplex};

    use super::*;

    const MIB: usize = 1 << 20;

    type Side = (Incoming<DuplexStream, String>, Outgoing<DuplexStream, String>);

    /// A text whose message, with the four bytes of its own length, has this size.
    fn text(message_bytes: usize) -> String {
        "a".repeat(message_bytes - 4)
    }

    #[tokio::test]
    async fn a_message_of_over_40_mib_is_not_sent_and_the_stream_goes_on() {
        // With room for all of it, so that no send waits for the reader.
        let (near, far) = duplex(100 * MIB);
        let (mut near, mut far): (Side, Side) = tokio::try_join!(open(near), open(far)).unwrap();
        let refusal = near.1.send(&text(40 * MIB + 1)).await.unwrap_err();
        assert_eq!(refusal.to_string(), "a message is over 40 MiB");
        let largest = text(40 * MIB);
        near.1.send(&largest).await.unwrap();
        assert!(far.0.next().await.unwrap() == Some(largest));
    }

    #[tokio::test]
    async fn a_length_of_over_40_mib_ends_the_stream_before_any_of_the_message_comes() {
        let (near, mut far) = duplex(64);
        far.write_u32(VERSION).await.unwrap();
        far.write_u32(40 * MIB as u32 + 1).await.unwrap();
        let (mut incoming, _outgoing): Side = open(near).await.unwrap();
        let next = futures::FutureExt::now_or_never(incoming.next());
        assert!(next.expect("it waits for the message").is_err());
    }
}
