import {generateStaticParamsFor, importPage} from 'nextra/pages';

export const generateStaticParams = generateStaticParamsFor('mdxPath');

export async function generateMetadata({params}) {
  const {metadata} = await importPage((await params).mdxPath);
  return metadata;
}

export default async function Page({params}) {
  const {default: Content} = await importPage((await params).mdxPath);
  return <Content />;
}
