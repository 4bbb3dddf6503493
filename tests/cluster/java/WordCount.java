// SPDX-License-Identifier: Apache-2.0
package leftmost.tests;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.util.GenericOptionsParser;

/**
 * Counts words with Hadoop's own mapper and reducer. The argument is a local folder: "input" is
 * copied from it to HDFS, and "output" and the job's "history" back.
 */
public final class WordCount {
  private static final String FOLDER = "wordcount.folder";

  /**
   * Map N makes the file "waiting-N", and waits for "go-N", so that a test can hold the job.
   * Meanwhile it fills as many megabytes as the file "grow" is long.
   */
  public static final class GatedMapper extends TokenCounterMapper {
    private final List<byte[]> ballast = new ArrayList<>();

    @Override
    protected void setup(Context context) throws IOException, InterruptedException {
      String folder = context.getConfiguration().get(FOLDER);
      int map = context.getTaskAttemptID().getTaskID().getId();
      new File(folder, "waiting-" + map).createNewFile();
      while (!new File(folder, "go-" + map).exists()) {
        while (ballast.size() < new File(folder, "grow").length()) {
          ballast.add(new byte[1 << 20]);
        }
        context.progress();
        Thread.sleep(100);
      }
    }
  }

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    String folder = new GenericOptionsParser(conf, args).getRemainingArgs()[0];
    Path input = new Path(folder, "input");
    Path output = new Path(folder, "output");
    Path history = new Path(folder, "history");
    conf.set(FOLDER, folder);
    conf.set("mapreduce.jobhistory.address", ""); // there is no such server
    conf.set("mapreduce.jobhistory.intermediate-done-dir", history.toString());
    conf.set("mapreduce.jobhistory.jhist.format", "json");
    FileSystem hdfs = FileSystem.get(conf);
    hdfs.copyFromLocalFile(input, input);

    Job job = Job.getInstance(conf, "word count");
    job.setJarByClass(WordCount.class);
    job.setMapperClass(GatedMapper.class);
    job.setReducerClass(IntSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    FileInputFormat.addInputPath(job, input);
    FileOutputFormat.setOutputPath(job, output);
    if (!job.waitForCompletion(false)) {
      throw new IOException(job.getStatus().getFailureInfo());
    }
    hdfs.copyToLocalFile(output, output);
    hdfs.copyToLocalFile(history, history);
  }
}
